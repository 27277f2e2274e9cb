"""`reject`."""

import typer

from busdev_cli.commands.changes.answer_input import RunId, Stamp, answering_workspace
from busdev_cli.parsing import example, invocation, new_app
from busdev_runner.result import StepResult
from busdev_workflows.commands import answers

app = new_app()


@app.command(epilog=example("bus-dev reject 12"))
def reject(ctx: typer.Context, run: RunId = None, stamp: Stamp = None) -> StepResult:
    """Cancel a run and remove its branch, keeping a patch. Work that has landed is reverted by a new commit."""
    return answers.reject(answering_workspace(invocation(ctx)), run, stamp=stamp)
