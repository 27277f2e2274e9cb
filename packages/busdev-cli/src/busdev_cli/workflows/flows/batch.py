"""`task run`: the task flow for each of several tasks, in dependency order."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

import busdev_gitops as gitops
from busdev_cli.errors import PAUSED, Failure, exit_code
from busdev_cli.invocation import Invocation
from busdev_cli.module import Module
from busdev_cli.services.claims import uncommitted
from busdev_cli.services.lifecycle import obstacle
from busdev_cli.services.tasks import open_store, warn_of_unreadable
from busdev_cli.state.ledger import Ledger
from busdev_cli.state.run import Run
from busdev_cli.text import elapsed
from busdev_cli.within import Within
from busdev_cli.workflows.flows import worktrees
from busdev_cli.workflows.flows.library import Cli
from busdev_cli.workflows.flows.machine import run_flow
from busdev_cli.workflows.pool import Job, run_pool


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
    dirty = uncommitted(module) if committed else {}
    chosen: list[str] = []
    for task in project.in_order(found):
        if task.status == "done":
            inv.note(f"task {task.id} is done already")
        elif f"{module.scope}/{task.path}".lstrip("/") in dirty:
            raise Failure(f"{task.path} is not committed, so a worktree would not have it", "commit it first")
        elif (reason := obstacle(project, task, chosen, promote=bool(named))) is None:
            chosen.append(task.id)
        elif named:
            raise Failure(f"task {task.id} cannot run: {reason}", f"`bus-dev task show {task.id}` shows it")
        else:
            inv.warn(f"task {task.id} is passed over: {reason}")
    return chosen


@dataclass(frozen=True)
class Batch:
    run: Run
    within: Within
    values: Mapping[str, str]
    cli: Cli
    # The batch's own branch, from which tasks that run side by side get theirs.
    branch: str
    turn: threading.Lock = field(default_factory=threading.Lock)

    def carry_out(self, ids: Sequence[str], workers: int, keep_going: bool) -> int:
        project, session = open_store(self.run.inv, self.run.module).project(), self.within.session
        one = self._in_its_own_worktree if workers > 1 else self._here

        def job(task: str) -> Job:
            def run(inv: Invocation) -> int:
                # A paused task's files are still in a tree that it shares with the next.
                if session.outage or (workers == 1 and session.paused_below(self.within.key)):
                    return PAUSED
                return _reporting(inv, lambda: one(replace(self.run, inv=inv), task))

            return Job(task, run, needs=frozenset(project.find("task", task).dependencies) & set(ids))

        results = run_pool(self.run.inv, [job(task) for task in ids], workers=workers, keep_going=keep_going)
        self.run.inv.cancel.check()
        for result in results if len(results) > 1 else ():
            word = {None: "not started", 0: "done", PAUSED: "not started"}.get(result.code, "failed")
            word = "paused" if session.paused_below(f"{self.within.key}/{result.name}-") else word
            self.run.inv.note(f"task {result.name}: {word}" + f" ({elapsed(result.seconds)})" * (result.code == 0))
        codes = {result.code for result in results}
        return 1 if codes - {0, None, PAUSED} else PAUSED if PAUSED in codes else 0

    def _flow(self, run: Run, within: Within, name: str, task: str, values: Mapping[str, str]) -> int:
        place = replace(within, key=f"{self.within.key}/{task}-{name}")
        return run_flow(run, place, name, {**values, "task": task}, self.cli)

    def _here(self, run: Run, task: str) -> int:
        return self._flow(run, self.within, "task", task, self.values)

    def _in_its_own_worktree(self, run: Run, task: str) -> int:
        branch, holder = f"{self.branch}-{task}", run.module.repo
        if not run.ledger.fact("applied", branch):
            with ExitStack() as stack:
                with self.turn:
                    inner, within = stack.enter_context(worktrees.worktree(run, self.within, branch, holder))
                if code := self._flow(inner, within, "task", task, self.values):
                    return code
        with self.turn:
            if not run.ledger.fact("applied", branch):
                for warning in gitops.apply_commits(holder, branch):
                    run.inv.warn(warning)
                run.ledger.remember("applied", branch, holder.head())
            worktrees.remove(run, holder, branch)
            return self._flow(run, self.within, "reverify", task, {})


def _reporting(inv: Invocation, work: Callable[[], int]) -> int:
    """One task's error must not stop the report of the others."""
    try:
        return work()
    except Exception as error:
        if (code := exit_code(error)) is None:
            raise
        inv.error(error)
        return code
