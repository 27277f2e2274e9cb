"""The steps that read and change tasks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING

import busdev_tasks as tasks
from busdev_runner.errors import UsageError
from busdev_runner.files import read_input
from busdev_runner.result import StepResult
from busdev_runner.tasks.store import open_store, verify_task, warn_of_unreadable
from busdev_runner.workspace import Workspace
from busdev_workflows.steps.editing import change_of, update_content
from busdev_workflows.tasks.data import task_data

if TYPE_CHECKING:
    from busdev_workflows.flow_call import FlowCall


def list_tasks(
    workspace: Workspace, *, status: str | None = None, feature: str = "", ready: bool = False
) -> StepResult:
    project = open_store(workspace).project()
    found = project.select_tasks(status=status, feature=feature, ready=ready)
    warn_of_unreadable(workspace, project, "task")
    return StepResult(data=[task_data(project, task) for task in found])


def batch_create(workspace: Workspace, *, file: str, feature: str = "") -> StepResult:
    store = open_store(workspace)
    ids = tasks.create_batch(store, read_input(workspace.host, workspace.cwd, file), feature=feature)
    project = store.project()
    return StepResult(text="\n".join(ids), data=[task_data(project, project.find("task", task)) for task in ids])


def update(
    workspace: Workspace,
    task: str,
    status: str | None = None,
    *,
    section: str | None = None,
    from_file: str | None = None,
    feature: str | None = None,
    depends: Sequence[str] | None = None,
    force_done: bool = False,
    reason: str | None = None,
) -> StepResult:
    if force_done != (reason is not None) or (force_done and (status or "").strip().casefold() != "done"):
        raise UsageError("--force-done and --reason go together, with the status done", "give all three, or no flag")
    store = open_store(workspace)
    entry = store.project().find("task", task)
    update_content(workspace, store, entry, status, section=section, path=from_file, parent=feature, depends=depends)
    if status is not None:
        tasks.transition(store, "task", entry.id, status, force_reason=reason)
    return change_of(store, entry)


def record(
    workspace: Workspace, task: str, *, solution_from_diff: bool = False, transition: str | None = None
) -> StepResult:
    store = open_store(workspace)
    entry = store.project().find("task", task)
    status = transition and tasks.known_status("task", transition)
    if solution_from_diff:
        tasks.record_solution(store, entry.id)
    if status:
        tasks.transition(store, "task", entry.id, status)
    elif not solution_from_diff:
        tasks.record_verdict(store, entry.id)
    return change_of(store, entry)


def verify(
    workspace: Workspace, task: str, *, allow_suppressions: bool = False, caller: FlowCall | None = None
) -> StepResult:
    task = open_store(workspace).project().find("task", task).id
    verdict = verify_task(workspace, task, allow_suppressions=allow_suppressions or bool(caller and caller.allowed))
    lines = [f"$ {one.command}\n{one.output}".rstrip() for one in verdict.outcomes if one.exit_code != 0]
    commands = [asdict(outcome) for outcome in verdict.outcomes]
    data: dict[str, object] = {"id": task, "verdict": verdict.result, "reasons": verdict.reasons, "commands": commands}
    data["evidence"] = verdict.evidence.level if verdict.evidence else None
    result = StepResult(text="\n".join([*lines, f"{task}: {verdict.result}"]), data=data)
    if verdict.result == "PASS":
        return result
    error = f"the verdict of task {task} is {verdict.result}: {'; '.join(verdict.reasons[:10])}"
    return replace(result, status="failed", error=error, hint=f"fix that, then run `bus-dev task verify {task}` again")
