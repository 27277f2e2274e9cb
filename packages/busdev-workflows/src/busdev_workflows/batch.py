"""`task run`: the task flow for each of several tasks, in dependency order."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial

import busdev_gitops as gitops
import busdev_tasks as tasks
from busdev_runner.errors import PAUSED, Failure
from busdev_runner.host import Host
from busdev_runner.pool import Job, run_pool
from busdev_runner.result import StepResult
from busdev_runner.task_store import open_store
from busdev_runner.text import outcome_word
from busdev_runner.workspace import Run
from busdev_workflows import worktrees
from busdev_workflows.flow_call import FlowCall
from busdev_workflows.launches import Launch
from busdev_workflows.machine import run_states


@dataclass(frozen=True)
class Batch:
    run: Run
    call: FlowCall
    # Tasks that run side by side get their branches from its branch.
    launch: Launch
    turn: threading.Lock = field(default_factory=threading.Lock)

    def carry_out(self) -> StepResult:
        launch, project = self.launch, open_store(self.run.workspace).project()
        # What a failed task leaves must not be in the tree on which the next is verified.
        apart = launch.workers > 1 or (launch.keep_going and self.call.flags.worktree)

        def work(task: str, host: Host) -> StepResult:
            run = self.run.at(self.run.workspace.with_host(host))
            # One task's error must not stop the report of the others.
            return run.result_of(partial(self._in_its_own_worktree if apart else self._build, run, self.call, task))

        def stops(result: StepResult) -> bool:
            # A paused task's files are still in a tree that it shares with the next.
            blocks = result.status == "outage" or (result.status == "paused" and not apart)
            return blocks or not (result.ok or launch.keep_going)

        def needs(task: str) -> frozenset[str]:
            # An agent that was killed may have deleted or spoilt the file. The task's flow puts that back.
            files = (file for file in project.matches("task", task) if isinstance(file, tasks.Entry))
            return frozenset(other for file in files for other in file.dependencies if other in launch.tasks)

        jobs = [Job(task, partial(work, task), needs=needs(task)) for task in launch.tasks]
        results = run_pool(self.run.host, jobs, workers=launch.workers, stops=stops)
        self.run.cancel.check()
        for name, result, _ in results if len(results) > 1 else ():
            self.run.note(f"task {name}: {outcome_word(result.status) if result else 'not started'}")
        return _together([result for _, result, _ in results if result])

    def _build(self, run: Run, call: FlowCall, task: str) -> StepResult:
        return run_states(run, call.below(f"{task}-task"), self.launch.flow, {**self.launch.values, "task": task})

    def _in_its_own_worktree(self, run: Run, call: FlowCall, task: str) -> StepResult:
        branch, holder = f"{self.launch.branch}-{task}", run.workspace.repo
        if not run.ledger.fact("applied", branch):
            if worktrees.is_lost(run, branch):
                run.note(f"the worktree of task {task} is gone, so the task starts again")
                _forget(run, f"{call.key}/{task}-")
                _discard(run, f"{branch}-resolved")
            with ExitStack() as stack:
                with self.turn:
                    inner = stack.enter_context(worktrees.worktree(run, branch, holder))
                if not (result := self._build(inner, call, task)).ok:
                    return result
        with self.turn:
            if not run.ledger.fact("applied", branch):
                if not (result := self._apply(run, call, task, branch)).ok:
                    return result
                run.ledger.remember("applied", branch, holder.head())
            worktrees.remove(run, holder, branch)
            return run_states(run, call.below(f"{task}-reverify"), "reverify", {"task": task})

    def _apply(self, run: Run, call: FlowCall, task: str, branch: str) -> StepResult:
        """Add the task's commits to the batch's. A conflict goes to an agent, once, in a worktree of its own."""
        holder, joined, resolving = run.workspace.repo, f"{branch}-resolved", call.below(f"{task}-resolve")
        again = f"`bus-dev flow continue {run.id}` builds the task again on top of the others"
        try:
            return _apply_commits(run, branch)
        except gitops.ConflictError as error:
            run.note(str(error))
        if worktrees.is_lost(run, joined):
            _forget(run, resolving.key)
        with worktrees.worktree(run, joined, holder) as inner:
            if not (result := run_states(inner, resolving, "resolve", {"task": task, "branch": branch})).ok:
                run.note(f"or discard the worktree of {branch}, and {again}")
                return result
        try:
            _apply_commits(run, joined)
        except gitops.ConflictError as error:
            raise Failure(str(error), f"discard the worktree of {branch}, and {again}") from None
        # Its own commits are in no branch now, so they are kept as a patch.
        run.ledger.remember("applied", branch, holder.head())
        _discard(run, branch)
        worktrees.remove(run, holder, joined)
        return result


def _apply_commits(run: Run, branch: str) -> StepResult:
    for warning in gitops.apply_commits(run.workspace.repo, branch):
        run.warn(warning)
    return StepResult()


def _forget(run: Run, prefix: str) -> None:
    for kind in ("checkpoint", "launch"):
        for key in run.ledger.facts(kind, prefix):
            run.ledger.forget(kind, key)


def _discard(run: Run, branch: str) -> None:
    run.ledger.forget("worktree", branch)
    gitops.discard_worktree(run.workspace.repo, branch, run.folder / "patches" / f"{branch.replace('/', '-')}.patch")


def _together(results: Sequence[StepResult]) -> StepResult:
    """A batch can go on while any of its tasks can, but its exit code tells of a failure."""
    for status in ("outage", "paused", "cancelled", "failed"):
        for result in results:
            if result.status == status:
                only_waits = all(one.ok or (one.status, one.exit_code) == ("paused", PAUSED) for one in results)
                return replace(result, code=PAUSED if only_waits else 1)
    return StepResult()
