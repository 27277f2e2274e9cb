"""Which tasks a `task run` takes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from busdev_cli.errors import Failure
from busdev_cli.invocation import Invocation
from busdev_cli.module import Module
from busdev_cli.services.tasks import open_store, warn_of_unreadable
from busdev_cli.state.ledger import Ledger
from busdev_cli.workflows.flows.progress import stored_flows


def select_tasks(
    inv: Invocation, module: Module, ids: Sequence[str], feature: str, *, ready: bool, committed: bool
) -> list[str]:
    """The ids to run, in order. A task that was named and cannot run is an error; any other is passed over."""
    store = open_store(inv, module)
    project = store.project()
    if inv.within and (stored := Ledger.of(module.repo).fact("launch", inv.within.key)):
        return list(stored["tasks"])  # The flow that started this batch is going on with it.
    warn_of_unreadable(inv, project, "task")
    named = [project.find("task", task) for task in ids]
    found = named or [task for task in project.select_tasks(feature=feature, ready=ready) if task.is_open]
    dirty = module.uncommitted() if committed else {}
    chosen: list[str] = []
    for task in project.in_order(found):
        if task.status == "done":
            inv.note(f"task {task.id} is done already")
        elif module.in_repo(task.path) in dirty:
            raise Failure(f"{task.path} is not committed, so a worktree would not have it", "commit it first")
        elif (reason := project.obstacle(task, chosen, promote=bool(named))) is None:
            chosen.append(task.id)
        elif named:
            raise Failure(f"task {task.id} cannot run: {reason}", f"`bus-dev task show {task.id}` shows it")
        else:
            inv.warn(f"task {task.id} is passed over: {reason}")
    return chosen


def refuse_taken(inv: Invocation, module: Module, chosen: Sequence[str]) -> None:
    """A second run of a task would do its work again, and take the first one's files for the user's."""
    ledger, project = Ledger.of(module.repo), open_store(inv, module).project()

    def ids(names: Iterable[str]) -> set[str]:
        return {task.id for name in names if name for task in project.matches("task", name)}

    for run in ledger.unfinished_runs():
        if run.root != str(module.root) or (inv.within and inv.within.session.run == run.id):
            continue
        begun = (flow.point.vars.get("task", "") for flow in stored_flows(ledger, run.id))
        if taken := sorted(ids([*begun, *ledger.fact("launch", str(run.id))["tasks"]]) & ids(chosen)):
            go_on = f"`bus-dev flow continue {run.id}` goes on with it, and with `--answer cancel` ends it"
            hint = f"`bus-dev runs show {run.id}` shows how far it is" if run.state == "running" else go_on
            raise Failure(f"task {taken[0]} is part of run {run.id}, which has not ended", hint)
