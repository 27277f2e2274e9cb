"""`pipeline set`, `pipeline unset` and `pipeline list`."""

from typing import Annotated, Literal

import typer

from busdev_cli.parsing import example, invocation, new_app, workspace_of
from busdev_cli.views.definitions import print_lines, warn_of
from busdev_runner.commands import defining
from busdev_runner.commands.set_preferences import remove_preference, store_preference
from busdev_runner.project.definitions import catalog
from busdev_runner.settings.preferences import PIPELINE
from busdev_tokens import Catalog, Entry, validate_name, validate_token

app = new_app(help="Define, remove and list pipelines.", epilog=example("bus-dev pipeline set repo ci work test"))
_Scope = Annotated[
    Literal["repo", "prefs"],
    typer.Argument(metavar="repo|prefs", help="In .bus/dev/NAME.yml, or in your preferences for every repository."),
]
_Name = Annotated[str, typer.Argument(metavar="NAME")]
_SCOPES = ("repo", "prefs", "builtin")


@app.command("set", epilog=example("bus-dev pipeline set repo ci work test snapshot"))
def set_(
    ctx: typer.Context, scope: _Scope, name: _Name, tokens: Annotated[list[str], typer.Argument(metavar="TOKEN...")]
) -> None:
    """Create or replace a pipeline."""
    inv = invocation(ctx)
    for token in tokens:
        validate_token(token)
    if scope == "repo":
        workspace = inv.workspace()
        with defining.changing(workspace, name) as definitions:
            defining.report_written(workspace, [definitions.write_pipeline(name, tokens)])
        defining.try_out(workspace, name)
    else:
        around = inv.find_workspace()
        catalog(around).check_free(name, None)
        store_preference(around, PIPELINE + name, tokens)
        defining.try_out(around, name)


@app.command(epilog=example("bus-dev pipeline unset repo ci"))
def unset(ctx: typer.Context, scope: _Scope, name: _Name) -> None:
    """Remove a pipeline. One that is not there is no error."""
    validate_name(name)
    if scope == "repo":
        defining.unset(workspace_of(ctx), name, [".yml"])
    else:
        remove_preference(invocation(ctx).find_workspace(run_git=False), PIPELINE + name)


@app.command("list", epilog=example("bus-dev pipeline list repo"))
def list_(
    ctx: typer.Context,
    scope: Annotated[
        Literal["all", "repo", "prefs", "builtin"], typer.Argument(metavar="[all|repo|prefs|builtin]")
    ] = "all",
) -> None:
    """List pipelines by name, each with its scope and its steps, separated by tabs."""
    inv = invocation(ctx)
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
