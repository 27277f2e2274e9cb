"""`undo`."""

from typing import Annotated

import typer

from busdev_cli.parsing import example, new_app, workspace_of
from busdev_runner.commands import undo as undoing
from busdev_runner.result import StepResult

app = new_app()


@app.command(epilog=example("bus-dev undo", "bus-dev undo 12 --force"))
def undo(
    ctx: typer.Context,
    run_id: Annotated[
        int | None, typer.Argument(metavar="[ID]", min=1, max=2**62, help="Default: the latest that changed a file.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Also files edited since, and those of a killed run.")] = False,
    ignored: Annotated[bool, typer.Option("--ignored", help="Only the files that Git ignores, such as .env.")] = False,
) -> StepResult:
    """Return the files that a run's agent steps changed to how they were. Commits stay. Undo can be undone."""
    return undoing.undo(workspace_of(ctx), run_id, force=force, only_ignored=ignored)
