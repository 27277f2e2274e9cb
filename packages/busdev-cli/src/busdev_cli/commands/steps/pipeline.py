"""`pipeline set`, `pipeline unset` and `pipeline list`."""

from typing import Annotated, Literal

from busdev_cli.invocation import Invocation
from busdev_cli.views.definitions import print_lines, warn_of
from busdev_runner import Word, command
from busdev_runner.commands import defining, remove_preference, store_preference
from busdev_runner.project import catalog
from busdev_runner.settings import PIPELINE
from busdev_tokens import Catalog, Entry, validate_name, validate_token

_Scope = Annotated[
    Literal["repo", "prefs"],
    Word("repo|prefs", "In .bus/dev/NAME.yml, or in your preferences for every repository."),
]
_Name = Annotated[str, Word("NAME")]
_SCOPES = ("repo", "prefs", "builtin")


@command("pipeline set", "bus-dev pipeline set repo ci work test snapshot")
def set_(inv: Invocation, scope: _Scope, name: _Name, tokens: Annotated[list[str], Word("TOKEN...")]) -> None:
    """Create or replace a pipeline."""
    for token in tokens:
        validate_token(token)
    if scope == "repo":
        workspace = inv.workspace()
        with defining.changing(workspace, name) as definitions:
            defining.report_written(workspace, [definitions.write_pipeline(name, tokens)])
    else:
        workspace = inv.find_workspace()
        catalog(workspace).check_free(name, None)
        store_preference(workspace, PIPELINE + name, tokens)
    defining.try_out(workspace, name)


@command("pipeline unset", "bus-dev pipeline unset repo ci")
def unset(inv: Invocation, scope: _Scope, name: _Name) -> None:
    """Remove a pipeline. One that is not there is no error."""
    validate_name(name)
    if scope == "repo":
        defining.unset(inv.workspace(), name, [".yml"])
    else:
        remove_preference(inv.find_workspace(run_git=False), PIPELINE + name)


@command("pipeline list", "bus-dev pipeline list repo")
def list_(
    inv: Invocation,
    scope: Annotated[Literal["all", "repo", "prefs", "builtin"], Word("[all|repo|prefs|builtin]")] = "all",
) -> None:
    """List pipelines by name, each with its scope and its steps, separated by tabs."""
    workspace = inv.workspace() if scope == "repo" else inv.find_workspace()
    listing = (Catalog(None, {}) if scope == "builtin" else catalog(workspace)).entries()
    warn_of(inv, listing.warnings)
    found = [entry for entry in listing.entries if entry.type == "pipeline" and scope in ("all", _scope(entry))]
    found.sort(key=lambda entry: (entry.name.removeprefix("@"), _SCOPES.index(_scope(entry))))
    rows: list[dict[str, str | tuple[str, ...]]] = [
        {"name": entry.name.removeprefix("@"), "scope": _scope(entry), "source": entry.source, "steps": entry.steps}
        for entry in found
    ]
    print_lines(inv, rows, "name", "scope", "steps")


def _scope(entry: Entry) -> str:
    return "builtin" if entry.source == "builtin" else "prefs" if entry.source.startswith(PIPELINE) else "repo"
