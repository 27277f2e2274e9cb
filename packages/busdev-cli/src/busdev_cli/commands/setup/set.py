"""`set`. Its forms are rows of a table, not commands."""

from typing import Annotated

from busdev_agentbridge import runtime_names
from busdev_cli.invocation import Invocation
from busdev_runner import UsageError, Word, command, did_you_mean
from busdev_runner.commands import store_preference
from busdev_runner.settings import CHOICES, FORMS, checked, key_of
from busdev_tokens import BUILTIN_PIPELINES

_VALUES = {"agent": "RUNTIME", "model": "MODEL", "timeout": "TIME", "dirs": "DIR...", "names": "NAME..."}
_LISTS = ("dirs", "names")


def _usage(name: str) -> str:
    form = FORMS[name]
    value = _VALUES.get(form.setting) or "|".join(CHOICES.get(form.setting, ["VALUE"]))
    return " ".join([name, *form.qualifiers, value])


_ROWS = "\n".join(f"  {_usage(name)}\n      {form.about}" for name, form in FORMS.items())


@command("set", "bus-dev set agent codex", "bus-dev set model-for @commit haiku")
def set_(inv: Invocation, *args: Annotated[str, Word("SETTING ...")]) -> None:
    see_help = "`bus-dev set --help` shows them all"
    if not args:
        raise UsageError("`set` needs a setting and a value", see_help)
    name, *words = args
    if (form := FORMS.get(name)) is None:
        raise UsageError(f'"{name}" is not a setting', did_you_mean(name, list(FORMS), see_help))
    qualifiers, values = words[: len(form.qualifiers)], words[len(form.qualifiers) :]
    if not values or (len(values) > 1 and form.setting not in _LISTS):
        message = f"`set {name}` has too {'many' if values else 'few'} arguments"
        raise UsageError(message, f"write `bus-dev set {_usage(name)}`")
    key = key_of(form, qualifiers)
    store_preference(
        inv.find_workspace(run_git=False),
        key,
        checked(form, values if form.setting in _LISTS else values[0], f"set {name}"),
    )
    if (step := dict(zip(form.qualifiers, qualifiers, strict=True)).get("STEP")) in BUILTIN_PIPELINES:
        inv.warn(f'"{step}" is a pipeline, and this setting reaches steps only', "set it for each of its steps")


set_.__doc__ = f"""\
Store a preference for every repository. Flags and BUS_DEV_* variables win over it; `bus-dev config` shows what holds.
STEP is the name of a step or action, or @NAME for the built-in step only. RUNTIME is one of
{", ".join(runtime_names())}. TIME is written like 90s or 1h30m; 0 is none.

\b
Settings:
{_ROWS}"""
