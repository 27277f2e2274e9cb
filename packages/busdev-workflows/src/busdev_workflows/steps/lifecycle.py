"""What flows do to tasks and features between their agents. Each can be repeated after a kill."""

from __future__ import annotations

import json
from collections.abc import Collection

import busdev_tasks as tasks
from busdev_runner.checks.running import check_names
from busdev_runner.contracts.users_files import require_consent
from busdev_runner.errors import Failure, UsageError
from busdev_runner.files import read_input
from busdev_runner.project.definitions import script_actions
from busdev_runner.project.task_repository import in_verdict
from busdev_runner.result import StepResult
from busdev_runner.tasks.store import open_store
from busdev_runner.text import listed
from busdev_runner.workspace import Workspace
from busdev_workflows.steps.editing import split_ids


def precheck(workspace: Workspace, reference: str, *, may_draft: bool = False) -> StepResult:
    store = open_store(workspace)
    task = store.project().find("task", reference)
    if reason := store.project().obstacle(task, promote=True):
        raise Failure(f"task {task.id} cannot run: {reason}", f"`bus-dev task show {task.id}` shows it")
    require_scripts(script_actions(workspace), store.read(task), f"task {task.id}")
    claim = workspace.claim
    if dirty := sorted(claim.theirs if claim else workspace.uncommitted()):
        hint = "commit them first, or use --worktree; the flow asks before it commits a file that holds your edits"
        workspace.warn(f"the working tree has uncommitted changes: {listed(dirty, 50)}", hint)
    if claim and task.status in ("wip", "testing"):
        # They may be the work so far, without which the commit would not be the task.
        claim.unsure |= in_verdict(workspace, dirty)
    fresh = task.status in ("backlog", "todo")
    # With nobody there, an agent would both set the task and meet it.
    draft = may_draft and fresh and not workspace.host.unattended and bool(lacking(store, task))
    if draft and not script_actions(workspace) and "Acceptance Criteria" in lacking(store, task):
        raise Failure(f"task {task.id} has no criteria, and no script action could prove any", "run `bus-dev adopt`")
    if task.status == "backlog" and not draft:
        tasks.transition(store, "task", task.id, "todo")
    return StepResult(data={"id": task.id, "name": task.name, "fresh": fresh, "draft": draft})


def lacking(store: tasks.Store, task: tasks.Entry) -> tuple[str, ...]:
    """The sections without which a task cannot start."""
    return tasks.check(store, "task", task.id, "todo")[0].missing


def consent(workspace: Workspace) -> None:
    if claim := workspace.claim:
        require_consent(workspace, claim)
        if counted := sorted(in_verdict(workspace, claim.foreign)):
            message = f"the verdict was reached with your changes to {listed(counted)}, which the commit leaves out"
            workspace.warn(message, "if the task needs them, commit them too; --worktree verifies without them")


def confirm(workspace: Workspace, task: str) -> StepResult:
    store = open_store(workspace)
    entry = store.project().find("task", task)
    problem = tasks.verdict_problem(store, store.read(entry)) if entry.status == "done" else f"it is {entry.status}"
    if problem:
        workspace.note(f"task {entry.id} must be verified again: {problem}")
    return StepResult("failed" if problem else "ok")


def withdraw(workspace: Workspace, task: str, *, reason: str) -> None:
    tasks.withdraw(open_store(workspace), task, reason)


def planned(workspace: Workspace, feature: str) -> StepResult:
    project = open_store(workspace).project()
    return StepResult(text=json.dumps(bool(project.tasks_of(project.find("feature", feature)))))


def handoff(workspace: Workspace, feature: str) -> StepResult:
    entry = open_store(workspace).project().find("feature", feature)
    return StepResult(text=f"{entry.id} is planned in {entry.path}. Next: bus-dev task run --feature {entry.id}")


def require_scripts(scripts: Collection[str], task: tasks.Document, whose: str) -> None:
    """No agent may write a script action, so a proof that names a missing one could never pass."""
    for proof, name in (pair for criterion in tasks.criteria_of(task) for pair in criterion.scripts().items()):
        if name not in scripts:
            hint = f"the script actions are {listed(scripts)}" if scripts else "`bus-dev adopt` writes one"
            raise Failure(f"the proof `{proof}` of {whose} does not begin with a script action", hint)


def create(workspace: Workspace, title: str) -> StepResult:
    """After a kill, the feature that the flow has made already."""
    store, ours = open_store(workspace), workspace.claim.ours if workspace.claim else set()
    title = " ".join(title.split())
    for feature in store.project().entries("feature"):
        if feature.name == title and workspace.in_repo(feature.path) in ours:
            return StepResult(text=feature.id)
    return StepResult(text=tasks.create_feature(store, title))


def batch(workspace: Workspace, feature: str, file: str) -> StepResult:
    """The names of the batch's tasks, if each is complete and each criterion has a proof that can run."""
    text = read_input(workspace.host, workspace.cwd, file)
    documents = tasks.check_batch(open_store(workspace), text, feature=feature)
    if scripts := script_actions(workspace):
        for document in documents:
            require_scripts(scripts, document, f'the task "{document.fields["name"]}"')
    else:  # A project may be planned before it has any.
        workspace.warn(
            "these tasks cannot run until there is a script action for their proofs", "`bus-dev adopt` writes one"
        )
    return StepResult(text="\n".join(f"- {document.fields['name']}" for document in documents))


def move(workspace: Workspace, features: str, status: str) -> None:
    if tasks.known_status("feature", status) == "cancelled":
        raise UsageError("a feature is cancelled one at a time", "use `bus-dev feature update ID cancelled`")
    for feature in split_ids([features]):
        tasks.transition(open_store(workspace), "feature", feature, status)


def due(workspace: Workspace, reference: str, phase: str) -> None:
    project = open_store(workspace).project()
    feature = project.find("feature", reference)
    step = tasks.next_step(project, feature)
    if step.phase != phase or (feature.status == "verifying" and step.action != "review"):
        then = f"`bus-dev feature advance {feature.id}` would {step.directive}" if step.directive else step.reason
        raise Failure(f"feature {feature.id} is not due for {phase}: its phase is {step.phase}", then)


def follow_up(workspace: Workspace, reference: str, kind: str) -> None:
    store, checks = open_store(workspace), check_names(workspace)
    filed = tasks.follow_review(store, reference, kind, checks[-1] if checks else "")
    project = store.project()
    feature = project.find("feature", reference)
    if filed:
        workspace.note(f"the {kind} of feature {feature.id} failed, so task {filed} was filed")
    elif feature.status == "done":
        workspace.note(f"feature {feature.id} is done")
    elif feature.review_results[kind] == "fail":
        reason = tasks.next_step(project, feature).reason
        workspace.warn(f"feature {feature.id}: {reason}", f"`bus-dev feature show {feature.id}` has the findings")
