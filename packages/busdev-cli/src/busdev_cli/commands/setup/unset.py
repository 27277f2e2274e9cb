"""`unset`."""

from typing import Annotated

from busdev_cli.invocation import Invocation
from busdev_runner import UsageError, Word, command, did_you_mean
from busdev_runner.commands import remove_preference
from busdev_runner.settings import FORMS, NAMESPACE, PIPELINE, form_of, key_of, read_preferences, selector_segment


@command("unset", "bus-dev unset bus-dev.model", "bus-dev unset model-for @commit")
def unset(inv: Invocation, *args: Annotated[str, Word("KEY")]) -> None:
    """Remove a preference. KEY is the key that `bus-dev config` shows, with or without its `bus-dev.`, or the
    words that `set` took before the value. A key that is not set is no error.
    """
    if not args:
        raise UsageError("`unset` needs a key", "`bus-dev config` shows the keys in use")
    name, *words = args
    form = FORMS.get(name)
    if form and len(words) == len(form.qualifiers):
        remove_preference(inv.find_workspace(run_git=False), key_of(form, words))
    elif form or words:
        wanted = " ".join([name, *form.qualifiers]) if form else "KEY"
        raise UsageError("`unset` has the wrong number of arguments", f"write `bus-dev unset {wanted}`")
    else:
        remove_preference(inv.find_workspace(run_git=False), _key(inv, name))


def _key(inv: Invocation, name: str) -> str:
    stored = read_preferences(inv.env)
    key = NAMESPACE + name.removeprefix(NAMESPACE)
    if key in stored:
        return key
    if form_of(key) or key.startswith(PIPELINE):
        return ".".join(map(selector_segment, key.lower().split(".")))
    if name in stored or name.startswith("bus-agent."):
        raise UsageError(f"{name} belongs to another tool", f"bus-dev changes only the keys under {NAMESPACE}")
    hint = did_you_mean(name, [*stored, *FORMS], "`bus-dev config` shows the keys in use")
    raise UsageError(f'"{name}" is not a preference', hint)
