"""`task run`."""

from typing import Annotated

import typer

from busdev_cli.commands.tasks import flow_input as given
from busdev_cli.parsing import example, invocation, new_app, workspace_of
from busdev_runner.result import StepResult
from busdev_workflows.commands.flow_steps import task_run

app = new_app()


@app.command(epilog=example("bus-dev task run 7", "bus-dev task run --feature F1 --auto --worktree -j 2"))
def run(
    ctx: typer.Context,
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...")] = None,
    feature: Annotated[str | None, typer.Option("--feature", metavar="F", help="A feature's open tasks.")] = None,
    ready: Annotated[bool, typer.Option("--ready", help="The tasks that are ready now.")] = False,
    var: given.Var = None,
    variables: given.Vars = None,
    auto: given.Auto = False,
    approve_taste: given.ApproveTaste = False,
    record: given.Record = False,
    worktree: given.Worktree = False,
    jobs: Annotated[int, typer.Option("-j", "--jobs", min=1, max=64, help="Tasks side by side, in worktrees.")] = 1,
    keep_going: Annotated[
        bool, typer.Option("--keep-going", help="After a failure, run what does not need it.")
    ] = False,
) -> StepResult:
    """Take tasks through the task flow, in dependency order: implement, check, review, verify and commit."""
    return task_run(
        workspace_of(ctx),
        *(ids or ()),
        feature=feature,
        ready=ready,
        var=var or (),
        vars_=variables,
        auto=auto,
        approve_taste=approve_taste,
        record=record,
        worktree=worktree,
        jobs=jobs,
        keep_going=keep_going,
        caller=given.caller_of(ctx),
        as_json=invocation(ctx).json,
    )
