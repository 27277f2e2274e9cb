"""The detached side of a dispatch: does the work, accounts for it, and removes the lock."""

from __future__ import annotations

import os
from dataclasses import replace

import busdev_lock as lock
from busdev_driver.boards import site_of
from busdev_driver.dispatches import FAILURE_LIMIT, Dispatch, Memory
from busdev_driver.notices import Notices
from busdev_driver.ticks import between_ticks
from busdev_runner.agents.attempt import Job
from busdev_runner.agents.failover import run_job
from busdev_runner.contracts.secrets import commit_violations
from busdev_runner.errors import UsageError
from busdev_runner.ledger.ledger import NO_FAULT, Ledger
from busdev_runner.ledger.records import AttemptRow
from busdev_runner.result import StepResult, status_of
from busdev_runner.step import open_step
from busdev_runner.workspace import Workspace
from busdev_workflows.flow_call import FlowCall
from busdev_workflows.launch import resume
from busdev_workflows.launches import stored_launch


def carry_out_dispatch(workspace: Workspace, run_id: int, *, caller: FlowCall | None = None) -> StepResult:
    """Do the work of the run that a tick started this process for."""
    workspace, ledger = workspace.with_host(replace(workspace.host, unattended=True)), Ledger.of(workspace.repo)
    lock_path = site_of(workspace).lock_path
    with between_ticks(ledger):  # The tick that started us has yet to record our pid.
        stored, row = ledger.fact("dispatch", str(run_id)), ledger.run(run_id)
        if stored is None or row.status != "running" or row.pid not in (os.getpid(), os.getppid()):
            raise UsageError(f"run {run_id} is not waiting for a worker", "`bus-dev drive` starts this command itself")
        dispatch = replace(Dispatch.load(stored), worker=os.getpid())
        dispatch.save(ledger)
    try:
        if launch := stored_launch(ledger, run_id):
            return resume(workspace, run_id, launch, caller or FlowCall())
        return _ask_claude(workspace.with_options(agent="claude"), run_id, str(dispatch.command))
    finally:
        try:
            with between_ticks(ledger):
                _account(workspace, ledger, dispatch)
        finally:
            if (flight := lock.read_flight(lock_path)) and flight.extra.get("run") == run_id:
                lock.remove_flight(lock_path, flight)


def _ask_claude(workspace: Workspace, run_id: int, command: str) -> StepResult:
    """sdlc owns the state and the commits, so the step is recorded but has no contract."""
    with workspace.run(command, resume=run_id) as run:
        settings = run.workspace.settings
        claudes = replace(settings, executors=tuple(one for one in settings.executors if one.runtime == "claude"))
        try:
            with open_step(run.at(run.workspace.with_settings(claudes)), "sdlc") as step:
                watch = step.watch(workspace.repo, workspace.scope)
                run_job(step, Job(command, command=True, may_commit=True))
                step.touched()
                if violation := next(commit_violations(step, watch), None):
                    raise violation
        except Exception as error:
            if status_of(error) == "outage":
                run.ledger.remember("outage", str(run_id), str(error))
            raise
    return StepResult()


def _account(workspace: Workspace, ledger: Ledger, dispatch: Dispatch) -> None:
    """A person is told now, not at the next tick."""
    run_id = dispatch.run
    site, notices = site_of(workspace, committed=dispatch.night), Notices(workspace, ledger)
    memory = Memory(workspace, ledger, site.digests())
    obstacle, attempts = ledger.fact(NO_FAULT, str(run_id)), ledger.attempts(run_id)
    if obstacle or attempts:
        notices.tell(NO_FAULT, [obstacle] if obstacle else [])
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
