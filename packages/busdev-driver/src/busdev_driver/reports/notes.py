"""What `status` knows of a task that its file does not say."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import busdev_tasks as tasks
from busdev_driver.boards import site_of
from busdev_driver.dispatches import Memory, has_worked
from busdev_runner import Failure, Workspace
from busdev_runner.ledger import Ledger
from busdev_workflows.changes import inbox


class TaskNote(NamedTuple):
    # The standing of its run, or "parked" or "held".
    kind: str
    why: str
    run: int | None = None


def task_notes(workspace: Workspace, project: tasks.Project) -> dict[str, TaskNote]:
    """By id, for tasks and features. `project` has the files as `status` sees them."""
    notes = {}
    for marker in (task for task in project.entries("task") if task.is_marker and task.is_open):
        for feature in project.matches("feature", marker.parent):
            notes[feature.id] = TaskNote("held", f"held from the driver by task {marker.id}")
    # The oldest first, so that the newest run speaks for a task.
    for view in reversed(list(inbox(workspace, only_tasks=True))):
        if (change := view.change) and change.module == workspace.scope:
            for task in (task for name in change.request.task_names for task in project.matches("task", name)):
                if (isinstance(task, tasks.Entry) and task.is_open) or view.state == "ready":
                    notes[task.id] = TaskNote(view.standing, view.why, view.run.id)
    for name, note in _of_driver(workspace):
        if name not in notes or notes[name].kind in ("failed", "review_failed"):
            notes[name] = note
    return notes


def _of_driver(workspace: Workspace) -> Iterator[tuple[str, TaskNote]]:
    ledger = Ledger.of(workspace.repo)
    if not has_worked(ledger):
        return
    # The inbox names what is wrong with the project, such as a `base` that is gone.
    with suppress(Failure, tasks.TaskError):
        memory = Memory(workspace, ledger, site_of(workspace).digests())
        fates = memory.fates()
        yield from ((name, TaskNote("parked", why)) for name, why in memory.parked(fates).items())
        yield from ((name, TaskNote("held", why)) for name, why in memory.kept(fates).items())
