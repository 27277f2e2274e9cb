"""The detached side of a dispatch: does the work, accounts for it, and removes the lock."""

from __future__ import annotations

from dataclasses import replace

import busdev_lock as lock
from busdev_driver.boards import site_of
from busdev_driver.dispatches import FAILURE_LIMIT, Memory, assignment_of, obstacle_of
from busdev_driver.notices import Notices
from busdev_driver.ticks import between_ticks
from busdev_runner import Run, StepResult, UsageError, Workspace, open_step
from busdev_runner.agents import Job, run_job
from busdev_runner.contracts import commit_violations
from busdev_runner.ledger import AttemptRow, Ledger
from busdev_workflows import FlowCall
from busdev_workflows.building import claim, holding, resume
from busdev_workflows.changes import Change, store
from busdev_workflows.commands import is_handed_to_us

# The stored name of the notices' topic for what is wrong with the environment.
_ENVIRONMENT = "hitch"


def carry_out_dispatch(workspace: Workspace, run_id: int) -> StepResult:
    """Do the work of the run that a tick started this process for."""
    workspace, ledger = workspace.with_host(replace(workspace.host, unattended=True)), Ledger.of(workspace.repo)
    lock_path = site_of(workspace).lock_path
    with between_ticks(ledger):  # The tick that started us has yet to record our pid.
        change = store.find(ledger, ledger.run(run_id).id)
        if change is None or change.assignment is None or not is_handed_to_us(change):
            raise UsageError(f"run {run_id} is not waiting for a worker", "`bus-dev drive` starts this command itself")
        change = claim(ledger, change, store.this_process(for_driver=True))
    try:
        with holding(workspace, change.key):
            if assignment_of(change).command:
                return resume(workspace.with_options(agent="claude"), change, None, FlowCall(), flows=_ask_claude)
            return resume(workspace, change, None, FlowCall())
    finally:
        try:
            with between_ticks(ledger):
                _account(workspace, ledger, change)
        finally:
            if (flight := lock.read_flight(lock_path)) and flight.extra.get("run") == run_id:
                lock.remove_flight(lock_path, flight)


def _ask_claude(run: Run, _call: FlowCall, change: Change) -> StepResult:
    """sdlc owns the state and the commits, so the step is recorded but has no contract."""
    workspace = run.workspace
    settings = workspace.settings
    claudes = replace(settings, executors=tuple(one for one in settings.executors if one.runtime == "claude"))
    with open_step(run.at(workspace.with_settings(claudes)), "sdlc") as step:
        watch = step.watch(workspace.repo, workspace.scope)
        run_job(step, Job(str(assignment_of(change).command), command=True, may_commit=True))
        step.touched()
        if violation := next(commit_violations(step, watch), None):
            raise violation
    return StepResult()


def _account(workspace: Workspace, ledger: Ledger, change: Change) -> None:
    """A person is told now, not at the next tick."""
    site = site_of(workspace, committed=assignment_of(change).night)
    notices = Notices(workspace, ledger)
    memory = Memory(workspace, ledger, site.digests())
    obstacle = obstacle_of(store.get(ledger, change.key))
    attempts = ledger.attempts(change.id)
    if obstacle or attempts:
        notices.tell(_ENVIRONMENT, [obstacle] if obstacle else [])
    memory.settle(workspace)
    notices.tell_of_board(site.board(memory.holds()), memory, idle=False)
    for executor, last in {attempt.executor: attempt for attempt in attempts}.items():
        notices.tell(f"executor {executor}", _lasting_outage(ledger, last))


def _lasting_outage(ledger: Ledger, last: AttemptRow) -> list[str]:
    """A quota comes back by itself, and a network may; a login does not."""
    if last.cause == "login":
        return [f"{last.executor} is not logged in, or its key was refused"]
    attempts = (attempt for run in reversed(ledger.runs(FAILURE_LIMIT)) for attempt in ledger.attempts(run.id))
    # A step's retries count as one.
    recent = list({attempt.step: attempt.cause for attempt in attempts if attempt.executor == last.executor}.values())
    if recent[-FAILURE_LIMIT:] == ["network"] * FAILURE_LIMIT:
        return [f"{last.executor} could not reach its service {FAILURE_LIMIT} times in a row"]
    return []
