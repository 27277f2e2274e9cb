"""`stop`."""

import typer

from busdev_cli.commands.changes.answer_input import RunId, Stamp
from busdev_cli.parsing import example, new_app, workspace_of
from busdev_runner.result import StepResult
from busdev_workflows.commands import stopping

app = new_app()


@app.command(epilog=example("bus-dev stop 12"))
def stop(ctx: typer.Context, run: RunId = None, stamp: Stamp = None) -> StepResult:
    """End a live run so that it can go on later. Its worktree is kept."""
    return stopping.stop(workspace_of(ctx), run, stamp=stamp)
