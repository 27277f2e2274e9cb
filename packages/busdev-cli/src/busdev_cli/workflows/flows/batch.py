"""`task run`: the task flow for each of several tasks, in dependency order."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

import busdev_gitops as gitops
from busdev_cli.errors import PAUSED, Failure, exit_code
from busdev_cli.invocation import Invocation
from busdev_cli.services.tasks import open_store
from busdev_cli.state.run import Run
from busdev_cli.within import Within
from busdev_cli.workflows.flows import worktrees
from busdev_cli.workflows.flows.library import Cli
from busdev_cli.workflows.flows.machine import run_flow
from busdev_cli.workflows.pool import Job, run_pool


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
        # What a failed task leaves must not be in the tree on which the next is verified.
        apart = workers > 1 or (keep_going and self.within.flags.worktree)
        one = self._in_its_own_worktree if apart else self._here

        def job(task: str) -> Job:
            def run(inv: Invocation) -> int:
                # A paused task's files are still in a tree that it shares with the next.
                if session.outage or (not apart and session.paused_below(self.within.key)):
                    return PAUSED
                return _reporting(inv, lambda: one(replace(self.run, inv=inv), task))

            return Job(task, run, needs=frozenset(project.find("task", task).dependencies) & set(ids))

        results = run_pool(self.run.inv, [job(task) for task in ids], workers=workers, keep_going=keep_going)
        self.run.inv.cancel.check()
        for result in results if len(results) > 1 else ():
            word = {None: "not started", 0: "done", PAUSED: "not started"}.get(result.code, "failed")
            key = f"{self.within.key}/{result.name}-"
            word = "paused" if session.paused_below(key) else "cancelled" if session.cancelled_below(key) else word
            self.run.inv.note(f"task {result.name}: {word}")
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
            if worktrees.is_lost(run, branch):
                run.inv.note(f"the worktree of task {task} is gone, so the task starts again")
                for kind in ("checkpoint", "launch"):
                    for key in run.ledger.facts(kind, f"{self.within.key}/{task}-"):
                        run.ledger.forget(kind, key)
            with ExitStack() as stack:
                with self.turn:
                    inner, within = stack.enter_context(worktrees.worktree(run, self.within, branch, holder))
                if code := self._flow(inner, within, "task", task, self.values):
                    return code
        with self.turn:
            if not run.ledger.fact("applied", branch):
                try:
                    for warning in gitops.apply_commits(holder, branch):
                        run.inv.warn(warning)
                except gitops.ConflictError as error:
                    again = f"`bus-dev flow continue {run.id}` builds the task again on top of the others"
                    raise Failure(str(error), f"discard the worktree of {branch}, and {again}") from None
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
        if not inv.cancel():  # The batch says that once.
            inv.error(error)
        return code
