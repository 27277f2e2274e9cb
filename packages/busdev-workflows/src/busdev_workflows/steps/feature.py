"""The steps that read and change features."""

from __future__ import annotations

from collections.abc import Sequence

import busdev_tasks as tasks
from busdev_runner.errors import Failure
from busdev_runner.files import read_input
from busdev_runner.result import StepResult
from busdev_runner.tasks.store import open_store
from busdev_runner.workspace import Workspace
from busdev_workflows.steps.editing import change_of, check_files, update_content
from busdev_workflows.tasks.data import file_data


def show(workspace: Workspace, feature: str) -> StepResult:
    store = open_store(workspace)
    return StepResult(data=file_data(store, store.project().find("feature", feature)))


def check(
    workspace: Workspace, feature: str | None = None, *, as_: str | None = None, strict: bool = False
) -> StepResult:
    return check_files(workspace, "feature", feature, as_, strict=strict)


def update(
    workspace: Workspace,
    feature: str,
    status: str | None = None,
    *,
    section: str | None = None,
    from_file: str | None = None,
    milestone: str | None = None,
    depends: Sequence[str] | None = None,
    yes: bool = False,
) -> StepResult:
    store = open_store(workspace)
    entry = store.project().find("feature", feature)
    update_content(workspace, store, entry, status, section=section, path=from_file, parent=milestone, depends=depends)
    if status is not None:
        if tasks.known_status("feature", status) == "cancelled" and entry.is_open and not yes:
            _confirm_cancelling(workspace, store, entry)
        tasks.transition(store, "feature", entry.id, status)
    return change_of(store, entry)


def record(workspace: Workspace, feature: str, review: str, result: str, *, from_file: str | None = None) -> StepResult:
    store = open_store(workspace)
    entry = store.project().find("feature", feature)
    text = "" if from_file is None else read_input(workspace.host, workspace.cwd, from_file)
    for warning in tasks.record_review(store, entry.id, review, result, text):
        workspace.warn(warning)
    return change_of(store, entry)


def _confirm_cancelling(workspace: Workspace, store: tasks.Store, entry: tasks.Entry) -> None:
    store.actor.decide("cancel a feature")
    if workspace.ask(f"Cancel {entry.id}, {entry.name}? That is final.", ("yes", "no")) != "yes":
        hint = f"`bus-dev feature update {entry.id} cancelled --yes` confirms it"
        raise Failure(f"feature {entry.id} was not cancelled: that is final, and needs a confirmation", hint)
