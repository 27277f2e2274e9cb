"""A directive or a wave that a person asks for, carried out now."""

import busdev_tasks as tasks
from busdev_driver.work import directive_work, move_work
from busdev_runner import Failure, StepResult, Workspace, command
from busdev_runner.tasks import open_store
from busdev_workflows.commands import check_and_start
from busdev_workflows.steps import Id, Slug, Worktree
from busdev_workflows.tasks import Branches


@command("feature advance", "bus-dev feature advance F1")
def advance_feature(workspace: Workspace, feature: Id, *, worktree: Worktree = False) -> StepResult:
    """Carry out the one directive that `feature next` gives, with --auto, and commit."""
    branches = Branches.up_to_date(workspace)
    project = branches.start_for(worktree=worktree)
    entry = owner = project.find("feature", feature)
    branches.require_free([owner], worktree=worktree)
    if branches.tip_of(owner):
        project = branches.view_of(owner)
        entry = project.find("feature", owner.id)
    if (work := directive_work(project, entry)) is None:
        where = f" on the branch {branches.name_of(owner)}" if branches.tip_of(owner) else ""
        message = f"feature {entry.id} has no directive: {tasks.next_step(project, entry).reason}{where}"
        raise Failure(message, f"`bus-dev feature show {entry.id}` shows where it stands")
    work = work.on_the_branch_of(owner, branches) if worktree else work
    title = f"feature advance {work.title}"
    request = work.request(worktree=worktree)
    return check_and_start(workspace, title, request, unpark=work.subjects)


@command("milestone run", "bus-dev milestone run v1")
def start_wave(workspace: Workspace, milestone: Slug) -> StepResult:
    """Make a milestone's ready features active, and commit. `feature advance` or `drive` then builds them."""
    project = open_store(workspace).project()
    entry = project.find("milestone", milestone)
    members = {feature.id for feature in project.features_of(entry)}
    cards = [card for card in tasks.read_board(project).cards if card.id in members and card.phase == "ready"]
    for card in (card for card in cards if card.skipped):
        workspace.note(f"{card.id} is skipped: {card.skipped}")
    if not (ready := [card.id for card in cards if not card.skipped]):
        raise Failure(f"no feature of {entry.id} is ready", f"`bus-dev milestone show {entry.id}` shows their phases")
    work = move_work(f"milestone run {entry.id}", ready, "active")
    request = work.request(worktree=False)
    return check_and_start(workspace, work.title, request, unpark=work.subjects)
