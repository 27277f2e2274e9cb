"""Which tasks a `task run` takes."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from busdev_runner import Failure, Workspace
from busdev_runner.ledger import Ledger
from busdev_runner.tasks import open_store, warn_of_unreadable
from busdev_tasks import Entry, Project
from busdev_workflows.changes.view import unfinished
from busdev_workflows.tasks.feature_branches import Branches


class Selection(NamedTuple):
    """The tasks of one run, in order. With `deliver: branch`, the branch that it delivers, and that branch's title."""

    tasks: list[str]
    target: str = ""
    title: str = ""


def select_tasks(
    workspace: Workspace,
    ids: Sequence[str],
    feature: str,
    *,
    ready: bool,
    worktree: bool,
    in_flow: bool,
    branch: str | None,
) -> list[Selection]:
    """What to run: in one run, or in one for each branch. A task that was named and cannot run is an error."""
    # A flow has chosen where it works, and what it delivers.
    branches = None if in_flow else Branches.up_to_date(workspace)
    project = branches.start_for(worktree=worktree) if branches else open_store(workspace).project()
    known = branches.over(project) if branches else project
    warn_of_unreadable(workspace, project, "task")
    named = [known.find("task", task) for task in ids]
    found = named or [task for task in known.select_tasks(feature=feature, ready=ready) if task.is_open]
    dirty = workspace.uncommitted() if worktree and (branches is None or branches.base_is_checked_out) else {}
    runnable = partial(_runnable, workspace, dirty=dirty, named=bool(named))
    if branches is None or not (branches.in_use or branch):
        return [Selection(runnable(project, found))]
    owners = {task.id: _owner_of(project, task) for task in found}
    distinct = list({owner.path: owner for owner in owners.values()}.values())
    if branch:
        if begun := next((owner for owner in distinct if branches.tip_of(owner)), None):
            message = f"{begun.kind} {begun.id} has work on the branch {branches.name_of(begun)}"
            raise Failure(message, "leave --branch out to go on there, or land that branch first")
        return [Selection(runnable(project, found), branch, found[0].name if found else "")]
    branches.require_free(distinct, worktree=worktree)
    if not worktree:
        return [Selection(runnable(project, found))]
    selections = []
    for owner in distinct:
        view = branches.view_of(owner) if branches.tip_of(owner) else project
        own = [view.find("task", task.id) for task in found if owners[task.id] == owner]
        selections.append(Selection(runnable(view, own), branches.name_of(owner), owner.name))
    return selections


def _owner_of(project: Project, task: Entry) -> Entry:
    """Its feature, or itself if it has none."""
    has_feature = task.parent and project.matches("feature", task.parent)
    return project.find("feature", task.parent) if has_feature else project.find("task", task.id)


def _runnable(
    workspace: Workspace, project: Project, found: Sequence[Entry], *, dirty: Collection[str], named: bool
) -> list[str]:
    chosen: list[str] = []
    for task in project.in_order(found):
        if task.status == "done":
            workspace.note(f"task {task.id} is done already")
        elif workspace.in_repo(task.path) in dirty:
            raise Failure(f"{task.path} is not committed, so a worktree would not have it", "commit it first")
        elif (reason := project.obstacle(task, chosen, promote=named)) is None:
            chosen.append(task.id)
        elif named:
            raise Failure(f"task {task.id} cannot run: {reason}", f"`bus-dev task show {task.id}` shows it")
        else:
            workspace.warn(f"task {task.id} is skipped: {reason}")
    return chosen


def failure_key(workspace: Workspace, subject: str) -> str:
    """Where the driver counts the failures of a task or a feature."""
    return f"{workspace.scope}:{subject}"


def refuse_taken(workspace: Workspace, chosen: Sequence[str]) -> None:
    """A second run of a task would do its work again, and take the first one's files for the user's."""
    # `status` imports this module, and must not load the flow engine.
    from busdev_workflows.flows.progress import stored_flows

    ledger, project = Ledger.of(workspace.repo), open_store(workspace).project()

    def ids(names: Iterable[str]) -> set[str]:
        return {task.id for name in names if name for task in project.matches("task", name)}

    for view in unfinished(ledger):
        run = view.run
        if run.root != str(workspace.root) or (workspace.outer and workspace.outer.id == run.id):
            continue
        begun = (flow.point.vars.get("task", "") for flow in stored_flows(ledger, run.id))
        if taken := sorted(ids([*begun, *(view.change.request.tasks if view.change else ())]) & ids(chosen)):
            go_on = f"`bus-dev flow continue {run.id}` goes on with it, and with `--answer cancel` ends it"
            hint = f"`bus-dev runs show {run.id}` shows how far it is" if view.status == "running" else go_on
            raise Failure(f"task {taken[0]} is part of run {run.id}, which has not ended", hint)
