"""What the board, and the page of a task or a feature, show."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import busdev_tasks as tasks
from busdev_driver.reports import task_notes
from busdev_runner.tasks import open_store
from busdev_web.site import Site
from busdev_workflows.tasks import Branches, feature_data, view_of_project

_CARDS = 20
# By the name of the parameter that pages each.
COLUMNS = {
    "backlog": ("Backlog", ("backlog",)),
    "todo": ("To do", ("todo",)),
    "wip": ("In progress", ("wip", "testing")),
    "blocked": ("Blocked", ("blocked",)),
    "done": ("Done", ("done",)),
}


class Column(NamedTuple):
    key: str
    name: str
    total: int
    skip: int
    cards: list[Any]
    size: int = _CARDS


def board_page(site: Site, feature: str, skips: Mapping[str, int]) -> dict[str, Any]:
    def paged(key: str, name: str, entries: list[tasks.Entry]) -> Column:
        skip = skips.get(key, 0) if skips.get(key, 0) < len(entries) else 0
        return Column(key, name, len(entries), skip, entries[skip : skip + _CARDS])

    workspace = site.workspace()
    project = view_of_project(workspace, open_store(workspace).project())
    chosen = project.find("feature", feature) if feature else None
    every_feature = [chosen] if chosen else sorted(project.entries("feature"), key=lambda one: not one.is_open)
    features = paged("features", "Features", every_feature)
    cards = project.tasks_of(chosen) if chosen else project.entries("task")
    columns = []
    for key, (name, statuses) in COLUMNS.items():
        found = [task for task in cards if task.status in statuses]
        if found or key not in ("backlog", "blocked"):
            columns.append(paged(key, name, found[::-1] if key == "done" else found))
    return {
        "project": project,
        "notes": task_notes(workspace, project),
        "proofs": _proofs(Branches(workspace), columns[-1].cards),
        "chosen": chosen,
        "features": features._replace(cards=[feature_data(project, one) for one in features.cards]),
        "columns": columns,
        "off_board": len(cards) - sum(column.total for column in columns),
        "broken": [*project.broken("feature"), *project.broken("task")],
        "place": {**skips, **({"feature": chosen.id} if chosen else {})},
    }


def document_page(site: Site, kind: tasks.Kind, reference: str) -> dict[str, Any]:
    workspace = site.workspace()
    branches = Branches(workspace)
    project = view_of_project(workspace, open_store(workspace).project())
    entry = project.find(kind, reference)
    document = branches.read(entry)
    runs = {step.run for step in site.ledger.steps_of_task(entry.id)}
    return {
        "entry": entry,
        "note": task_notes(workspace, project).get(entry.id),
        "evidence": tasks.standing_evidence(document),
        "sections": [(title, text) for title, text in document.parts() if text],
        "members": project.tasks_of(entry) if kind == "feature" else [],
        # The modules of a repository share its ledger, and each numbers its own tasks.
        "runs": sorted(run for run in runs if site.ledger.run(run).root == str(workspace.root)),
    }


def _proofs(branches: Branches, done: list[tasks.Entry]) -> dict[str, str]:
    found = {}
    for task in done:
        # It may have been removed, or half written, a moment ago.
        with suppress(tasks.TaskError, OSError):
            found[task.id] = tasks.standing_evidence(branches.read(task))
    return found


def files_version(site: Site) -> list[tuple[str, int]]:
    """It changes with any task or feature file."""
    workspace = site.workspace()
    marks: list[tuple[str, int]] = []
    for folder in open_store(workspace).folders.values():
        with suppress(OSError), os.scandir(workspace.root / folder) as files:
            marks += [(file.name, file.stat().st_mtime_ns) for file in files]
    return marks
