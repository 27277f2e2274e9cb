"""`feature advance`."""

import typer

import busdev_tasks as tasks
from busdev_cli.commands import flow_input as given
from busdev_cli.commands.parsing import example, invocation, new_app
from busdev_cli.commands.task_input import Id
from busdev_cli.errors import Failure
from busdev_cli.module import require_module
from busdev_cli.services.tasks import open_store
from busdev_cli.workflows.drive.detaching import launch_of
from busdev_cli.workflows.drive.work import directive_work

app = new_app()


@app.command(epilog=example("bus-dev feature advance F1"))
def advance(ctx: typer.Context, feature: Id, worktree: given.Worktree = False) -> int:
    """Carry out the one directive that `feature next` gives, with --auto, and commit."""
    inv = invocation(ctx)
    module = require_module(inv)
    project = open_store(inv, module).project()
    entry = project.find("feature", feature)
    if (work := directive_work(project, entry)) is None:
        message = f"feature {entry.id} has no directive: {tasks.next_step(project, entry).reason}"
        raise Failure(message, f"`bus-dev feature show {entry.id}` shows where it stands")
    launch = launch_of(work, worktree=worktree)
    return given.run_launch(ctx, module, f"feature advance {work.title}", launch, unpark=work.subjects)
