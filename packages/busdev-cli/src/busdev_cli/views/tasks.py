"""Tasks, features and milestones, for people and as JSON."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import busdev_tasks as tasks
from busdev_cli.invocation import Invocation
from busdev_cli.views.table import print_table
from busdev_runner.tasks.store import warn_of_unreadable
from busdev_tasks import Entry, Kind, Project
from busdev_workflows.tasks.data import entry_data, feature_data, file_data, members_of, milestone_data, task_data


def print_created(inv: Invocation, store: tasks.Store, kind: Kind, new_id: str) -> None:
    """The id alone goes to stdout, so that a script can capture it."""
    project = store.project()
    entry = project.find(kind, new_id)
    if inv.json:
        inv.out_json(entry_data(project, entry))
    else:
        inv.out(entry.id)
        inv.note(f"wrote {entry.path}")


def print_tasks(inv: Invocation, project: Project, found: Sequence[Entry]) -> None:
    warn_of_unreadable(inv, project, "task")
    if inv.json:
        inv.out_json([task_data(project, task) for task in found])
    elif found:
        task_table(inv, found)
    else:
        inv.note("no task matches" if project.entries("task") else "no tasks yet; `bus-dev task create` makes one")


def task_table(inv: Invocation, found: Sequence[Entry]) -> None:
    rows = [(t.id, t.status, t.priority or "-", t.parent or "-", t.name or t.slug) for t in found]
    print_table(inv, ["ID", "STATUS", "PRIORITY", "FEATURE", "TITLE"], rows)


def print_features(inv: Invocation, project: Project, found: Sequence[Entry]) -> None:
    features = [feature_data(project, feature) for feature in found]
    if inv.json:
        inv.out_json(features)
    elif features:
        rows = [(f["id"], f["status"], f["phase"], _fraction(f), f["name"], _next(f)) for f in features]
        print_table(inv, ["ID", "STATUS", "PHASE", "TASKS", "TITLE", "NEXT"], rows)
    else:
        inv.note(
            "no feature matches"
            if project.entries("feature")
            else "no features yet; `bus-dev feature create` makes one"
        )


def print_milestones(inv: Invocation, project: Project) -> None:
    warn_of_unreadable(inv, project, "milestone", "feature")
    milestones = [milestone_data(project, milestone) for milestone in project.entries("milestone")]
    if inv.json:
        inv.out_json(milestones)
    elif milestones:
        rows = [(m["slug"], m["status"], _fraction(m), m["name"]) for m in milestones]
        print_table(inv, ["SLUG", "STATUS", "FEATURES", "TITLE"], rows)
    else:
        inv.note("no milestones yet; `bus-dev milestone create` makes one")


def print_next(inv: Invocation, project: Project, feature: Entry) -> None:
    data = feature_data(project, feature)
    if inv.json:
        step = tasks.next_step(project, feature)
        inv.out_json({**data, "action": step.action, "target": step.target or None})
    else:
        inv.out(f"{feature.id} {data['phase']}: {_next(data) or 'nothing is left to do'}")


def print_file(inv: Invocation, store: tasks.Store, kind: Kind, reference: str) -> None:
    project = store.project()
    entry = project.find(kind, reference)
    if inv.json:
        inv.out_json(file_data(store, entry))
        return
    inv.out(store.read(entry).text.removeprefix("\ufeff").rstrip())
    if members := members_of(project, entry):
        inv.out("")
        if kind == "feature":
            task_table(inv, members)
        else:
            print_features(inv, project, members)


def _fraction(data: dict[str, Any]) -> str:
    return "{done}/{total}".format(**data["progress"])


def _next(feature: dict[str, Any]) -> str:
    if feature["status"] in ("done", "cancelled"):
        return ""
    held = f" (held from the driver by task {feature['held_by'][0]})" if feature["held_by"] else ""
    return f"{feature['directive'] or feature['reason']}{held}"
