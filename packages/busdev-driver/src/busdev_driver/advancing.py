"""A directive or a wave that a person asks for, carried out now."""

from __future__ import annotations

import busdev_tasks as tasks
from busdev_driver.work import directive_work, move_work
from busdev_runner.errors import Failure
from busdev_runner.result import StepResult
from busdev_runner.tasks.store import open_store
from busdev_runner.workspace import Workspace
from busdev_workflows.commands.starting import run_request
from busdev_workflows.flow_call import FlowCall
from busdev_workflows.tasks.feature_branches import Branches


def advance_feature(
    workspace: Workspace, feature: str, *, worktree: bool = False, caller: FlowCall | None = None, as_json: bool = False
) -> StepResult:
    """Carry out a feature's one directive, and commit."""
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
    return run_request(workspace, title, request, unpark=work.subjects, caller=caller, as_json=as_json)


def start_wave(
    workspace: Workspace, milestone: str, *, caller: FlowCall | None = None, as_json: bool = False
) -> StepResult:
    """Make a milestone's ready features active, and commit."""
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
    return run_request(workspace, work.title, request, unpark=work.subjects, caller=caller, as_json=as_json)
