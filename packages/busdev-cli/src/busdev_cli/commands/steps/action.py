"""`action set`, `action generate`, `action unset` and `action list`."""

from dataclasses import asdict
from typing import Annotated

import typer

from busdev_cli.parsing import example, invocation, new_app, workspace_of
from busdev_cli.views.definitions import print_lines, warn_of
from busdev_runner.commands import defining
from busdev_runner.project.definitions import catalog

app = new_app(help="Manage prompt actions: the prompts in .bus/dev/NAME.txt.", epilog=example("bus-dev action list"))
_Name = Annotated[str, typer.Argument(metavar="NAME")]
_FILES = (".txt",)


@app.command("set", epilog=example("echo 'Fix the failing tests of {{MODULE_NAME}}.' | bus-dev action set fix-tests"))
def set_(ctx: typer.Context, name: _Name) -> None:
    """Create or replace a prompt action from standard input."""
    defining.set_from_stdin(workspace_of(ctx), name, _FILES)


@app.command(epilog=example("bus-dev action generate changelog 'Add the latest commits to CHANGELOG.md'"))
def generate(
    ctx: typer.Context, name: _Name, instruction: Annotated[list[str], typer.Argument(metavar="INSTRUCTION...")]
) -> None:
    """Have an agent, with no tools, draft a prompt action."""
    defining.generate(workspace_of(ctx), name, _FILES, " ".join(instruction))


@app.command(epilog=example("bus-dev action unset fix-tests"))
def unset(ctx: typer.Context, name: _Name) -> None:
    """Remove a prompt action. One that is not there is no error."""
    defining.unset(workspace_of(ctx), name, _FILES)


@app.command("list", epilog=example("bus-dev action list"))
def list_(ctx: typer.Context) -> None:
    """List the names of the prompt actions."""
    inv = invocation(ctx)
    listing = catalog(inv.workspace()).entries()
    warn_of(inv, listing.warnings)
    print_lines(inv, [asdict(entry) for entry in listing.entries if entry.type == "action prompt"], "name")
