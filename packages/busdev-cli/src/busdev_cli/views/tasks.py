"""Tasks, features and milestones, for people and as JSON."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import busdev_tasks as tasks
from busdev_cli.invocation import Invocation
from busdev_cli.services.tasks import warn_of_unreadable
from busdev_cli.views.table import print_table
from busdev_tasks import Entry, Kind, Project


def task_data(project: Project, task: Entry) -> dict[str, Any]:
    return {**_common(task), "feature_id": task.parent or None, "ready": project.is_ready(task)}


def feature_data(project: Project, feature: Entry) -> dict[str, Any]:
    step = tasks.next_step(project, feature)
    return {
        **_common(feature),
        "slug": feature.slug,
        "milestone": feature.parent or None,
        "phase": step.phase,
        "directive": step.directive,
        "reason": step.reason or None,
        "held_by": [task.id for task in project.tasks_of(feature) if task.is_marker and task.is_open],
        "reviews": {name: result or None for name, result in feature.review_results.items()},
        "progress": _progress([task for task in project.tasks_of(feature) if not task.is_marker]),
    }


def milestone_data(project: Project, milestone: Entry) -> dict[str, Any]:
    return {
        "slug": milestone.id,
        "name": milestone.name,
        "status": tasks.milestone_status(project, milestone),
        "path": milestone.path,
        "progress": _progress(project.features_of(milestone)),
    }


_DATA: dict[Kind, Callable[[Project, Entry], dict[str, Any]]] = {
    "task": task_data,
    "feature": feature_data,
    "milestone": milestone_data,
}


def print_created(inv: Invocation, store: tasks.Store, kind: Kind, new_id: str) -> None:
    """The id alone goes to stdout, so that a script can capture it."""
    project = store.project()
    entry = project.find(kind, new_id)
    if inv.json:
        inv.out_json(_DATA[kind](project, entry))
    else:
        inv.out(entry.id)
        inv.note(f"wrote {entry.path}")


def print_change(inv: Invocation, store: tasks.Store, old: Entry) -> None:
    project = store.project()
    new = project.find(old.kind, old.id)
    if inv.json:
        inv.out_json({**_DATA[new.kind](project, new), "changed": new.digest != old.digest})
    elif new.status != old.status:
        inv.out(f"{new.id}: {old.status} → {new.status}")
    elif new.digest != old.digest:
        inv.out(f"{new.id}: wrote {new.path}")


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
    document = store.read(entry)
    members = [] if kind == "task" else project.tasks_of(entry) if kind == "feature" else project.features_of(entry)
    if not inv.json:
        inv.out(document.text.removeprefix("\ufeff").rstrip())
        if members:
            inv.out("")
            if kind == "feature":
                task_table(inv, members)
            else:
                print_features(inv, project, members)
        return
    data = {**_DATA[kind](project, entry), "sections": document.sections()}
    if kind == "task":
        result, problem = tasks.verdict_of(document), tasks.verdict_problem(store, document)
        data["verdict"] = {"result": result, "holds": problem is None, "problem": problem} if result else None
    else:
        data["tasks" if kind == "feature" else "features"] = [_DATA[m.kind](project, m) for m in members]
    if kind != "milestone":
        data["criteria"] = [asdict(criterion) for criterion in tasks.criteria_of(document)]
    inv.out_json(data)


def _common(entry: Entry) -> dict[str, Any]:
    return {
        "id": entry.id,
        "name": entry.name,
        "status": entry.status,
        "priority": entry.priority or None,
        "tags": entry.tags,
        "dependencies": entry.dependencies,
        "path": entry.path,
    }


def _progress(entries: Sequence[Entry]) -> dict[str, int]:
    statuses = [entry.status for entry in entries if entry.status != "cancelled"]
    return {"done": statuses.count("done"), "total": len(statuses)}


def _fraction(data: dict[str, Any]) -> str:
    return "{done}/{total}".format(**data["progress"])


def _next(feature: dict[str, Any]) -> str:
    if feature["status"] in ("done", "cancelled"):
        return ""
    held = f" (held from the driver by task {feature['held_by'][0]})" if feature["held_by"] else ""
    return f"{feature['directive'] or feature['reason']}{held}"
