"""`task run`: the task flow for each of several tasks, in dependency order."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import busdev_gitops as gitops
import busdev_tasks as tasks
from busdev_runner import PAUSED, Host, Job, Run, StepResult, outcome_word, run_pool
from busdev_runner.tasks import open_store
from busdev_workflows.building.advance import advance, claim, holding
from busdev_workflows.changes import events, store
from busdev_workflows.changes.model import Building, Change, Landed, Request, Worktree
from busdev_workflows.changes.reconcile import has_lost_worktree, reconcile
from busdev_workflows.flow_call import FlowCall
from busdev_workflows.flows.machine import run_states


def run_batch(run: Run, call: FlowCall, change: Change) -> StepResult:
    request = change.request
    project = open_store(run.workspace).project()
    # What a failed task leaves must not be in the tree on which the next is verified.
    apart = request.workers > 1 or (request.keep_going and call.flags.worktree)
    parts = _Parts(call, change)

    def work(task: str, host: Host) -> StepResult:
        own = run.at(run.workspace.with_host(host))
        try:
            if apart:
                return own.report(parts.build_and_land(own, task))
            values = {**request.values, "task": task}
            return own.report(run_states(own, call.below(f"{task}-task"), request.flow, values))
        except Exception as error:  # One task's error must not stop the report of the others.
            return own.report(own.result_of_error(error))

    def stops(result: StepResult) -> bool:
        # A paused task's files are still in a tree that it shares with the next.
        blocks = result.status == "outage" or (result.status == "paused" and not apart)
        return blocks or not (result.ok or request.keep_going)

    def needs(task: str) -> frozenset[str]:
        # An agent that was killed may have deleted or spoilt the file. The task's flow puts that back.
        files = (file for file in project.matches("task", task) if isinstance(file, tasks.Entry))
        return frozenset(other for file in files for other in file.dependencies if other in request.tasks)

    jobs = [Job(task, partial(work, task), needs=needs(task)) for task in request.tasks]
    results = run_pool(run.host, jobs, workers=request.workers, stops=stops)
    run.cancel.check()
    for name, result, _ in results if len(results) > 1 else ():
        run.note(f"task {name}: {outcome_word(result.status) if result else 'not started'}")
    return _together([result for _, result, _ in results if result])


@dataclass(frozen=True)
class _Parts:
    """The tasks of a batch that each have a worktree."""

    call: FlowCall
    change: Change
    # One task at a time lands on the batch's branch, and is verified there.
    turn: threading.Lock = field(default_factory=threading.Lock)

    def build_and_land(self, run: Run, task: str) -> StepResult:
        """It is built in a worktree of its own, and the queue lands it on the batch's branch."""
        call = self.call.below(f"{task}-task")
        change = self._part(run, call.key, task)
        if not isinstance(change.state, Landed):
            with holding(run.workspace, change.key):
                if change.can_go_on:
                    claim(run.ledger, change, store.this_process())
                    change = store.apply(run.ledger, change.key, events.Resumed())
                if not (result := advance(run, call, change, _task_flow, may_land=False)).ok:
                    return result
                with self.turn:
                    result = advance(run, call, store.get(run.ledger, change.key), _task_flow)
                    return self._verify_again(run, task) if result.ok else result
        with self.turn:
            reconcile(run.workspace, change)
            return self._verify_again(run, task)

    def _verify_again(self, run: Run, task: str) -> StepResult:
        return run_states(run, self.call.below(f"{task}-reverify"), "reverify", {"task": task})

    def _part(self, run: Run, key: str, task: str) -> Change:
        workspace = run.workspace
        change = store.find(run.ledger, key)
        if change and not has_lost_worktree(workspace, change):
            return change
        if change:
            run.note(f"the worktree of task {task} is gone, so the task starts again")
            store.forget(run.ledger, key)
        base = str(workspace.repo.branch())
        branch = f"{self.change.work_branch or base}-{task}"
        worktree = None
        if gitops.find_worktree(workspace.repo, branch):  # A ledger of version 3 had no row for it.
            fork = str(workspace.repo.line("merge-base", "HEAD", f"refs/heads/{branch}"))
            worktree = Worktree(fork, fork, in_use=True)
        request = Request(self.change.request.flow, {**self.change.request.values, "task": task}, deliver="merge")
        change = Change(key, self.change.module, request, Building(), base=base, work_branch=branch, worktree=worktree)
        return claim(run.ledger, store.add(run.ledger, change), store.this_process())


def _task_flow(run: Run, call: FlowCall, change: Change) -> StepResult:
    return run_states(run, call, change.request.flow, change.request.values)


def _together(results: Sequence[StepResult]) -> StepResult:
    """A batch can go on while any of its tasks can, but its exit code tells of a failure."""
    for status in ("outage", "paused", "cancelled", "failed"):
        for result in results:
            if result.status == status:
                only_waits = all(one.ok or (one.status, one.exit_code) == ("paused", PAUSED) for one in results)
                return replace(result, code=PAUSED if only_waits else 1)
    return StepResult()
