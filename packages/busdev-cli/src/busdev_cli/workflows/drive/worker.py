"""The detached side of a dispatch: does the work, accounts for it, and removes the lock."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import busdev_lock as lock
from busdev_cli.errors import UsageError
from busdev_cli.invocation import Invocation
from busdev_cli.module import Module
from busdev_cli.runner import open_run, open_step
from busdev_cli.services.agent import is_outage, run_agent
from busdev_cli.services.attempt import Job
from busdev_cli.settings.project import FILE, Project, read_project
from busdev_cli.state.ledger import HITCH, Ledger
from busdev_cli.state.records import AttemptRow
from busdev_cli.workflows.drive.boards import site_of
from busdev_cli.workflows.drive.dispatches import FAILURE_LIMIT, Dispatch, Memory
from busdev_cli.workflows.drive.notices import Notices
from busdev_cli.workflows.drive.tick import tick_lock
from busdev_cli.workflows.flows.launch import Launch, resume
from busdev_cli.workflows.flows.library import Cli


def work(inv: Invocation, module: Module, run_id: int, cli: Cli) -> int:
    inv, ledger, project = replace(inv, unattended=True), Ledger.of(module.repo), read_project(module.root)
    lock_path = site_of(inv, module, project).lock_path
    with _between_ticks(ledger):  # The tick that started us has yet to record our pid.
        stored, row = ledger.fact("dispatch", str(run_id)), ledger.run(run_id)
        if stored is None or row.status != "running" or row.pid not in (os.getpid(), os.getppid()):
            raise UsageError(f"run {run_id} is not waiting for a worker", "`bus-dev drive` starts this command itself")
        dispatch = replace(Dispatch.load(stored), worker=os.getpid())
        dispatch.save(ledger)
    try:
        if dispatch.command:
            return _ask_claude(inv, module, run_id, dispatch.command)
        return resume(inv, module, run_id, Launch.load(ledger.fact("launch", str(run_id))), None, cli)
    finally:
        try:
            with _between_ticks(ledger):
                _account(inv, module, project, ledger, run_id)
        finally:
            if (flight := lock.read_flight(lock_path)) and flight.extra.get("run") == run_id:
                lock.remove_flight(lock_path, flight)


@contextmanager
def _between_ticks(ledger: Ledger) -> Iterator[None]:
    while True:
        with tick_lock(ledger) as alone:
            if alone:
                yield
                return
        time.sleep(0.05)


def _ask_claude(inv: Invocation, module: Module, run_id: int, command: str) -> int:
    """sdlc owns the state and the commits, so the step is recorded but has no contract."""
    with open_run(inv, module, command, resume=run_id) as run:
        claudes = tuple(one for one in run.project.executors if one.runtime == "claude")
        try:
            with open_step(replace(run, project=replace(run.project, executors=claudes)), "sdlc") as step:
                step.watch(module.repo, module.scope)
                run_agent(step.record, Job(command, command=True, may_commit=True))
        except Exception as error:
            if is_outage(error):
                run.ledger.remember("outage", str(run_id), str(error))
            raise
    return 0


def _account(inv: Invocation, module: Module, project: Project, ledger: Ledger, run_id: int) -> None:
    """A person is told now, not at the next tick."""
    site, notices = site_of(inv, module, project), Notices(inv, module, ledger)
    memory = Memory(module, ledger, site.digests())
    hitch, attempts = ledger.fact(HITCH, str(run_id)), ledger.attempts(run_id)
    if hitch or attempts:
        notices.tell("hitch", [hitch] if hitch else [])
    memory.settle(inv)
    notices.tell_of_board(site.board(memory.holds()), memory, idle=False)
    for executor, last in {attempt.executor: attempt for attempt in attempts}.items():
        notices.tell(f"executor {executor}", _lasting_outage(ledger, last))
    if project.budget.usd_per_day is None or project.budget.tokens_per_day is not None:
        notices.tell("budget", [])
    elif any(attempt.output_tokens and attempt.cost_usd is None for attempt in attempts):
        notices.tell("budget", [f"an agent reported no cost, so usd_per_day misses it; set tokens_per_day in {FILE}"])


def _lasting_outage(ledger: Ledger, last: AttemptRow) -> list[str]:
    """A quota comes back by itself, and a network may; a login does not."""
    if last.cause == "login":
        return [f"{last.executor} is not logged in, or its key was refused"]
    attempts = (attempt for run in reversed(ledger.runs(FAILURE_LIMIT)) for attempt in ledger.attempts(run.id))
    recent = [attempt.cause for attempt in attempts if attempt.executor == last.executor]
    if recent[-FAILURE_LIMIT:] == ["network"] * FAILURE_LIMIT:
        return [f"{last.executor} could not reach its service {FAILURE_LIMIT} times in a row"]
    return []
