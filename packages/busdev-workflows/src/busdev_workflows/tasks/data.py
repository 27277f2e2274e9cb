"""Tasks, features and milestones as data, for JSON."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import busdev_tasks as tasks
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


def entry_data(project: Project, entry: Entry) -> dict[str, Any]:
    return _DATA[entry.kind](project, entry)


def members_of(project: Project, entry: Entry) -> Sequence[Entry]:
    """A feature's tasks, or a milestone's features."""
    if entry.kind == "feature":
        return project.tasks_of(entry)
    return project.features_of(entry) if entry.kind == "milestone" else []


def file_data(store: tasks.Store, entry: Entry) -> dict[str, Any]:
    """An entry with its sections, and its verdict or its members."""
    project, document = store.project(), store.read(entry)
    data = {**entry_data(project, entry), "sections": document.sections()}
    if entry.kind == "task":
        result, problem = tasks.verdict_of(document), tasks.verdict_problem(store, document)
        data["verdict"] = {"result": result, "holds": problem is None, "problem": problem} if result else None
        data["evidence"] = tasks.evidence_of(document) or None
    else:
        members = [entry_data(project, member) for member in members_of(project, entry)]
        data["tasks" if entry.kind == "feature" else "features"] = members
    if entry.kind != "milestone":
        data["criteria"] = [asdict(criterion) for criterion in tasks.criteria_of(document)]
    return data
