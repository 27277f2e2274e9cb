"""`feature advance`."""

import typer

from busdev_cli.commands.tasks import flow_input as given
from busdev_cli.commands.tasks.task_input import Id
from busdev_cli.parsing import example, invocation, new_app, workspace_of
from busdev_driver.advancing import advance_feature
from busdev_runner.result import StepResult

app = new_app()


@app.command(epilog=example("bus-dev feature advance F1"))
def advance(ctx: typer.Context, feature: Id, worktree: given.Worktree = False) -> StepResult:
    """Carry out the one directive that `feature next` gives, with --auto, and commit."""
    return advance_feature(
        workspace_of(ctx), feature, worktree=worktree, caller=given.caller_of(ctx), as_json=invocation(ctx).json
    )
