"""Which runs a person should know of: those that are running, and those that wait for an answer."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

import busdev_tasks as tasks
from busdev_runner import Workspace
from busdev_runner.ledger import Ledger
from busdev_runner.tasks import open_store
from busdev_workflows.changes import store
from busdev_workflows.changes.model import Change
from busdev_workflows.changes.view import View, view_of

# Older failures are history, unless they have kept a worktree.
_RECENT_FAILURES = 50


def inbox(workspace: Workspace, *, only_tasks: bool = False) -> Iterator[View]:
    """What is running, then what waits for a person; the newest first. Each is read only when it is asked for."""
    ledger = Ledger.of(workspace.repo)
    is_taken_up = _taken_up(workspace, ledger)
    live = {run.id for run in ledger.runs(status="running") if run.state == "running"}
    open_changes = store.open_changes(ledger)
    failed = (change for change in store.in_state(ledger, "failed", _RECENT_FAILURES) if not is_taken_up(change))
    changes = [change for change in (*open_changes, *failed) if change.request.task_names or not only_tasks]
    live |= {change.id for change in changes if change.is_under_way}
    for number in sorted(live.union(change.id for change in changes), key=lambda one: (one not in live, -one)):
        for run in ledger.runs(id=number):
            view = replace(view_of(ledger, run), open_changes=open_changes)
            if view.status != "landed" and view.answers and not (view.change and is_taken_up(view.change)):
                yield view


def _taken_up(workspace: Workspace, ledger: Ledger) -> Callable[[Change], bool]:
    """A test for a failure that has left nothing in Git, and needs no person since later runs have its work."""
    project = cache(lambda: open_store(workspace).project())

    @cache
    def newest_run(module: str) -> int:
        return max((change.id for change in store.in_module(ledger, module, limit=1)), default=0)

    def is_taken_up(change: Change) -> bool:
        if change.state_name != "failed" or change.worktree or change.has_waiting_branch:
            return False
        if not change.request.tasks:
            return newest_run(change.module) > change.id
        files = (task for name in change.request.tasks for task in project().matches("task", name))
        left = {task.id for task in files if isinstance(task, tasks.Entry) and task.is_open}
        later = store.in_module(ledger, change.module, after=change.id) if left else []
        return not left.difference(*(other.request.tasks for other in later))

    return is_taken_up
