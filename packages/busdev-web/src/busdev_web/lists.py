"""What the inbox, the list of runs and the board show, a page at a time."""

from __future__ import annotations

from itertools import islice
from typing import Any, NamedTuple

import busdev_tasks as tasks
from busdev_driver import has_worked
from busdev_driver.reports import obstacles_of
from busdev_runner.tasks import open_store
from busdev_web.site import Site
from busdev_workflows.changes import View, inbox, store
from busdev_workflows.tasks import Branches, feature_data, view_of_project

_INBOX, _LANDED, _RUNS, _CARDS = 12, 5, 30, 20
_COLUMNS = {
    "Backlog": ("backlog",),
    "To do": ("todo",),
    "In progress": ("wip", "testing"),
    "Blocked": ("blocked",),
    "Done": ("done",),
}


class Column(NamedTuple):
    name: str
    total: int
    cards: list[tasks.Entry]


def inbox_page(site: Site, skip: int) -> dict[str, Any]:
    workspace = site.workspace()
    entries = list(islice(inbox(workspace), skip, skip + _INBOX + 1))
    held, stops = obstacles_of(workspace) if has_worked(site.ledger) and not skip else ([], [])
    return {
        "obstacles": [*held, *stops][:_INBOX],
        "more_obstacles": len([*held, *stops][_INBOX:]),
        "running": [one for one in entries[:_INBOX] if one.status == "running"],
        "waiting": [one for one in entries[:_INBOX] if one.status != "running"],
        "more": skip + _INBOX if entries[_INBOX:] else None,
        "landed": _last_landed(site),
        "has_runs": bool(site.ledger.runs(1)),
        "spend": site.ledger.spend_today(workspace.now()),
    }


def _last_landed(site: Site) -> list[View]:
    changes = (
        one for one in store.in_state(site.ledger, "landed", 4 * _LANDED) if one.work and not one.request.reverts
    )
    return [View(site.ledger, site.ledger.run(change.id), change) for change in islice(changes, _LANDED)]


def runs_page(site: Site, before: int | None) -> dict[str, Any]:
    runs = site.ledger.runs_before(before, _RUNS + 1)
    return {"runs": runs[:_RUNS], "older": runs[_RUNS - 1].id if runs[_RUNS:] else None}


def board_page(site: Site, feature: str, skip: int) -> dict[str, Any]:
    workspace = site.workspace()
    project = view_of_project(workspace, open_store(workspace).project())
    chosen = project.find("feature", feature) if feature else None
    features = [chosen] if chosen else sorted(project.entries("feature"), key=lambda one: not one.is_open)
    cards = project.tasks_of(chosen) if chosen else project.entries("task")
    columns = []
    for name, statuses in _COLUMNS.items():
        found = [task for task in cards if task.status in statuses][:: -1 if name == "Done" else 1]
        if found or name not in ("Backlog", "Blocked"):
            columns.append(Column(name, len(found), found[skip : skip + _CARDS]))
    longest = max(len(features), *(column.total for column in columns))
    return {
        "project": project,
        "chosen": chosen,
        "features": [feature_data(project, one) for one in features[skip : skip + _CARDS]],
        "feature_count": len(features),
        "columns": columns,
        "off_board": len(cards) - sum(column.total for column in columns),
        "broken": [*project.broken("feature"), *project.broken("task")],
        "skip": skip,
        "more": skip + _CARDS if longest > skip + _CARDS else None,
    }


def task_page(site: Site, reference: str) -> dict[str, Any]:
    workspace = site.workspace()
    branches = Branches(workspace)
    task = branches.over(open_store(workspace).project()).find("task", reference)
    document = branches.read(task)
    return {
        "task": task,
        "evidence": tasks.evidence_of(document),
        "sections": {name: text for name in document.sections() if (text := document.content(name))},
        "runs": sorted({step.run for step in site.ledger.steps_of_task(task.id)}),
    }
