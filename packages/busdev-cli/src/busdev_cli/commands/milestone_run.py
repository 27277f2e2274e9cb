"""`milestone run`."""

from typing import Annotated

import typer

import busdev_tasks as tasks
from busdev_cli.commands import flow_input as given
from busdev_cli.commands.parsing import example, invocation, new_app
from busdev_cli.errors import Failure
from busdev_cli.module import require_module
from busdev_cli.services.tasks import open_store
from busdev_cli.workflows.drive.detaching import launch_of
from busdev_cli.workflows.drive.work import move_work

app = new_app()


@app.command(epilog=example("bus-dev milestone run v1"))
def run(ctx: typer.Context, milestone: Annotated[str, typer.Argument(metavar="SLUG")]) -> int:
    """Make a milestone's ready features active, and commit. `feature advance` or `drive` then builds them."""
    inv = invocation(ctx)
    module = require_module(inv)
    project = open_store(inv, module).project()
    entry = project.find("milestone", milestone)
    members = {feature.id for feature in project.features_of(entry)}
    cards = [card for card in tasks.read_board(project).cards if card.id in members and card.phase == "ready"]
    for card in (card for card in cards if card.skipped):
        inv.note(f"{card.id} is passed over: {card.skipped}")
    if not (ready := [card.id for card in cards if not card.skipped]):
        raise Failure(f"no feature of {entry.id} is ready", f"`bus-dev milestone show {entry.id}` shows their phases")
    work = move_work(f"milestone run {entry.id}", ready, "active")
    return given.run_launch(ctx, module, work.title, launch_of(work, worktree=False), unpark=work.subjects)
