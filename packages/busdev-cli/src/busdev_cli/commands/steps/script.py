"""`script set`, `script generate`, `script unset` and `script list`."""

import sys
from dataclasses import asdict
from typing import Annotated, Literal

import typer

from busdev_cli.parsing import example, invocation, new_app, workspace_of
from busdev_cli.views.definitions import print_lines, warn_of
from busdev_runner.commands import defining
from busdev_runner.project.definitions import catalog
from busdev_tokens import SCRIPT_PLATFORMS

app = new_app(help="Manage script actions: the scripts in .bus/dev.", epilog=example("bus-dev script list"))
_Name = Annotated[str, typer.Argument(metavar="NAME")]
_Platform = Annotated[
    Literal["unix", "windows", "windows-ps1", "both"] | None,
    typer.Option(help="unix is .sh, windows .bat, windows-ps1 .ps1, and both .sh and .bat. Default: this system."),
]


@app.command("set", epilog=example("echo 'pytest \"$@\"' | bus-dev script set test"))
def set_(ctx: typer.Context, name: _Name, platform: _Platform = None) -> None:
    """Create or replace a script action from standard input."""
    defining.set_from_stdin(workspace_of(ctx), name, _suffixes(platform))


@app.command(epilog=example("bus-dev script generate lint --platform=unix 'Run ruff and mypy'"))
def generate(
    ctx: typer.Context,
    name: _Name,
    instruction: Annotated[list[str], typer.Argument(metavar="INSTRUCTION...")],
    platform: _Platform = None,
) -> None:
    """Have an agent, with no tools, draft a script action."""
    defining.generate(workspace_of(ctx), name, _suffixes(platform), " ".join(instruction))


@app.command(epilog=example("bus-dev script unset test --platform=both"))
def unset(ctx: typer.Context, name: _Name, platform: _Platform = None) -> None:
    """Remove a script action's variants. One that is not there is no error."""
    defining.unset(workspace_of(ctx), name, _suffixes(platform))


@app.command("list", epilog=example("bus-dev script list"))
def list_(ctx: typer.Context) -> None:
    """List script actions: name, variants, and enabled, disabled or other-platform, separated by tabs."""
    inv = invocation(ctx)
    tokens = catalog(inv.workspace())
    warn_of(inv, tokens.entries().warnings)
    print_lines(inv, [asdict(script) for script in tokens.scripts()], "name", "variants", "status")


def _suffixes(platform: str | None) -> tuple[str, ...]:
    return SCRIPT_PLATFORMS[platform or ("windows" if sys.platform == "win32" else "unix")]
