"""Tasks, features and milestones as results: data for JSON, and text and tables for people."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from busdev_runner import StepResult, Table, Workspace
from busdev_runner.tasks import open_store
from busdev_tasks import Entry, Kind, Project, Store
from busdev_workflows.tasks.data import entry_data, file_data, members_of


def created(workspace: Workspace, store: Store, kind: Kind, new_id: str) -> StepResult:
    """The id alone is the text, so that a script can capture it."""
    project = store.project()
    entry = project.find(kind, new_id)
    workspace.note(f"wrote {entry.path}")
    return StepResult(text=entry.id, data=entry_data(project, entry))


def listing(project: Project, kind: Kind, found: Sequence[Entry]) -> StepResult:
    data = [entry_data(project, entry) for entry in found]
    none = f"no {kind} matches" if project.entries(kind) else f"no {kind}s yet; `bus-dev {kind} create` makes one"
    if kind == "task":
        header = ["ID", "STATUS", "PRIORITY", "FEATURE", "TITLE"]
        rows = [(one.id, one.status, one.priority or "-", one.parent or "-", one.name or one.slug) for one in found]
        return StepResult(data=data, table=Table(header, rows, none))
    if kind == "feature":
        header = ["ID", "STATUS", "PHASE", "TASKS", "TITLE", "NEXT"]
        features = [(one["id"], one["status"], one["phase"], _done(one), one["name"], next_of(one)) for one in data]
        return StepResult(data=data, table=Table(header, features, none))
    milestones = [(one["slug"], one["status"], _done(one), one["name"]) for one in data]
    return StepResult(data=data, table=Table(["SLUG", "STATUS", "FEATURES", "TITLE"], milestones, none))


def shown_file(workspace: Workspace, kind: Kind, reference: str) -> StepResult:
    store = open_store(workspace)
    project = store.project()
    entry = project.find(kind, reference)
    text = store.read(entry).text.removeprefix("\ufeff").rstrip()
    table = None
    if members := members_of(project, entry):
        text += "\n"
        table = listing(project, members[0].kind, members).table
    return StepResult(text=text, data=file_data(store, entry), table=table)


def _done(data: dict[str, Any]) -> str:
    return "{done}/{total}".format(**data["progress"])


def next_of(feature: dict[str, Any]) -> str:
    if feature["status"] in ("done", "cancelled"):
        return ""
    held = f" (held from the driver by task {feature['held_by'][0]})" if feature["held_by"] else ""
    return f"{feature['directive'] or feature['reason']}{held}"
