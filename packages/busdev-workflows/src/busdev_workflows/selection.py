"""Which tasks a `task run` takes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from busdev_runner.errors import Failure
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.task_store import open_store, warn_of_unreadable
from busdev_runner.workspace import Workspace
from busdev_workflows.launches import stored_launch, unfinished_runs
from busdev_workflows.progress import stored_flows


def select_tasks(workspace: Workspace, ids: Sequence[str], feature: str, *, ready: bool, committed: bool) -> list[str]:
    """The ids to run, in order. A task that was named and cannot run is an error; any other is skipped."""
    store = open_store(workspace)
    project = store.project()

    warn_of_unreadable(workspace, project, "task")
    named = [project.find("task", task) for task in ids]
    found = named or [task for task in project.select_tasks(feature=feature, ready=ready) if task.is_open]
    dirty = workspace.uncommitted() if committed else {}
    chosen: list[str] = []
    for task in project.in_order(found):
        if task.status == "done":
            workspace.note(f"task {task.id} is done already")
        elif workspace.in_repo(task.path) in dirty:
            raise Failure(f"{task.path} is not committed, so a worktree would not have it", "commit it first")
        elif (reason := project.obstacle(task, chosen, promote=bool(named))) is None:
            chosen.append(task.id)
        elif named:
            raise Failure(f"task {task.id} cannot run: {reason}", f"`bus-dev task show {task.id}` shows it")
        else:
            workspace.warn(f"task {task.id} is skipped: {reason}")
    return chosen


def refuse_taken(workspace: Workspace, chosen: Sequence[str]) -> None:
    """A second run of a task would do its work again, and take the first one's files for the user's."""
    ledger, project = Ledger.of(workspace.repo), open_store(workspace).project()

    def ids(names: Iterable[str]) -> set[str]:
        return {task.id for name in names if name for task in project.matches("task", name)}

    for run in unfinished_runs(ledger):
        if run.root != str(workspace.root) or (workspace.outer and workspace.outer.id == run.id):
            continue
        begun = (flow.point.vars.get("task", "") for flow in stored_flows(ledger, run.id))
        launch = stored_launch(ledger, run.id)
        if taken := sorted(ids([*begun, *(launch.tasks if launch else ())]) & ids(chosen)):
            go_on = f"`bus-dev flow continue {run.id}` goes on with it, and with `--answer cancel` ends it"
            hint = f"`bus-dev runs show {run.id}` shows how far it is" if run.state == "running" else go_on
            raise Failure(f"task {taken[0]} is part of run {run.id}, which has not ended", hint)
