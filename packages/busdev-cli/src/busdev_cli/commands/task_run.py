"""`task run`."""

from typing import Annotated

import typer

from busdev_cli.commands import flow_input as given
from busdev_cli.commands.parsing import example, invocation, new_app
from busdev_cli.errors import UsageError
from busdev_cli.module import require_module
from busdev_cli.within import FlowFlags
from busdev_cli.workflows.flows.launch import Launch
from busdev_cli.workflows.flows.selection import select_tasks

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
) -> int:
    """Take tasks through the task flow, in dependency order: implement, check, review, verify and commit."""
    inv = invocation(ctx)
    if bool(ids) == bool(feature or ready):
        raise UsageError(
            "`task run` takes ids, or --feature or --ready", "`bus-dev task list --ready` shows what can run"
        )
    if jobs > 1 and not (worktree or (inv.within and inv.within.flags.worktree)):
        raise UsageError("-j needs --worktree, since agents cannot share a working tree", "add --worktree")
    module = require_module(inv)
    flags = FlowFlags(auto, approve_taste, (), record, worktree)
    tasks = select_tasks(inv, module, ids or (), feature or "", ready=ready, committed=worktree)
    if not tasks:
        inv.note("no task to run")
        if inv.json:
            inv.out_json({"run": None, "flows": [], "exit_code": 0})
        return 0
    launch = Launch("task", given.values_of(var, variables), flags, tasks, jobs, keep_going)
    title = f"task run {' '.join(tasks[:8])}" + " ..." * (len(tasks) > 8)
    return given.run_launch(ctx, module, title, launch, unpark=tasks)
