"""Turns a request into a stored change, with its base and the names of its branches."""

from __future__ import annotations

from msgspec.structs import replace

from busdev_runner import UsageError, Workspace
from busdev_runner.ledger import Ledger
from busdev_workflows.building.begun_work import warn_of_left_out
from busdev_workflows.changes import branches, store
from busdev_workflows.changes.locks import in_turn
from busdev_workflows.changes.model import Assignment, Building, Change, Request, Worker

_KEPT_OPTIONS = ("agent", "model", "timeout", "wait", "sandbox")


def begin(
    workspace: Workspace,
    ledger: Ledger,
    key: str,
    request: Request,
    worker: Worker,
    *,
    apart: bool,
    assignment: Assignment | None = None,
) -> Change:
    """A change that works `apart` gets a worktree."""
    options = {name: value for name in _KEPT_OPTIONS if (value := getattr(workspace.options, name))}
    request = replace(request, options=options)
    change = Change(key, workspace.scope, request, Building(), worker=worker, assignment=assignment)
    if not apart:
        return store.add(ledger, replace(change, base=workspace.repo.branch()))
    # `do` has looked already, before its run began.
    if not (workspace.host.unattended or request.reverts or request.adopt):
        warn_of_left_out(workspace)
    change = _with_base(workspace, ledger, change)
    with in_turn(workspace, "naming"):
        return store.add(ledger, _with_branches(workspace, ledger, change))


def parent_of(workspace: Workspace, request: Request) -> Change | None:
    """The waiting change that a request builds on: the one that it names, or the one whose branch is checked out."""
    ledger = Ledger.of(workspace.repo)
    if request.on is None:
        return _checked_out(workspace, ledger) if request.adopt else None
    parent = store.find(ledger, ledger.run(request.on).id)
    if parent is None or not parent.has_waiting_branch:
        raise UsageError(f"run {request.on} has no branch that waits", "leave --on out to build on the base")
    return parent


def _checked_out(workspace: Workspace, ledger: Ledger) -> Change | None:
    """A checkout of `try` stands for the change's own branch."""
    branch = workspace.repo.branch()
    waiting = (change for change in store.open_changes(ledger) if change.has_waiting_branch)
    tried = (change for change in waiting if branches.trial_branch(change) == branch)
    return branches.waiting_on(ledger, branch) or next(tried, None)


def _with_base(workspace: Workspace, ledger: Ledger, change: Change) -> Change:
    request = change.request
    if request.reverts:
        landed = store.get(ledger, request.reverts)
        change = replace(change, request=replace(request, guessed=landed.request.guessed))
        return replace(change, base=landed.base, checks=landed.work.checks if landed.work else None)
    if earlier := branches.waiting_on(ledger, request.branch):
        return replace(change, base=earlier.base, parent=earlier.parent)
    if parent := parent_of(workspace, request):
        return replace(change, base=parent.base, parent=parent.id)
    return replace(change, base=branches.base_branch(workspace))


def _with_branches(workspace: Workspace, ledger: Ledger, change: Change) -> Change:
    request = change.request
    taken = branches.all_tips(workspace)
    inner_places = [part[:3] for part in change.key.split("/")[2::2]]
    name = f"revert-{request.reverts}" if request.reverts else "-".join([f"run-{change.id}", *inner_places])
    change = replace(change, work_branch=branches.usable_prefix(branches.WORK_PREFIX, taken) + name)
    if (request.deliver or workspace.settings.deliver) != "branch":
        return change
    if request.branch:
        return replace(change, branch=request.branch)
    title = request.title or f"{request.flow} {' '.join(request.tasks) or change.id}"
    change = replace(
        change, branch=branches.usable_prefix(workspace.settings.branch_prefix, taken) + branches.slug_of(title)
    )
    is_taken = any(f"{other}/".startswith(f"{change.branch}/") for other in taken)
    if is_taken or branches.others_for(change, store.open_changes(ledger)):
        return replace(change, branch=f"{change.branch}-{change.id}")
    return change
