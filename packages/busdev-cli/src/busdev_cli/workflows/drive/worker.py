"""The detached side of a dispatch: does the work, accounts for it, and removes the lock."""

from __future__ import annotations

import os
from dataclasses import replace

import busdev_lock as lock
from busdev_cli.errors import UsageError
from busdev_cli.invocation import Invocation
from busdev_cli.module import Module
from busdev_cli.runner import open_run, open_step
from busdev_cli.services.agent import is_outage, run_agent
from busdev_cli.services.attempt import Job
from busdev_cli.settings.project import read_project
from busdev_cli.state.ledger import Ledger
from busdev_cli.workflows.drive.boards import site_of
from busdev_cli.workflows.drive.dispatches import Dispatch, Memory
from busdev_cli.workflows.drive.notices import board_needs, notify
from busdev_cli.workflows.flows.launch import Launch, resume
from busdev_cli.workflows.flows.library import Cli


def work(inv: Invocation, module: Module, run_id: int, cli: Cli) -> int:
    inv, ledger, project = replace(inv, unattended=True), Ledger.of(module.repo), read_project(module.root)
    lock_path = site_of(inv, module, project).lock_path
    stored = ledger.fact("dispatch", str(run_id))
    row = ledger.run(run_id)
    if stored is None or row.status != "running" or row.pid not in (os.getpid(), os.getppid()):
        raise UsageError(f"run {run_id} is not waiting for a worker", "`bus-dev drive` starts this command itself")
    try:
        if command := Dispatch(**stored).command:
            return _ask_claude(inv, module, run_id, command)
        return resume(inv, module, run_id, Launch.load(ledger.fact("launch", str(run_id))), None, cli)
    finally:
        try:
            _account(inv, module, ledger, run_id)
        finally:
            if (flight := lock.read_flight(lock_path)) and flight.extra.get("run") == run_id:
                lock.remove_flight(lock_path, flight)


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


def _account(inv: Invocation, module: Module, ledger: Ledger, run_id: int) -> None:
    """A person is told now, not at the next tick. Until the lock goes, no tick does the same."""
    project = read_project(module.root)
    site = site_of(inv, module, project)
    last = ledger.attempts(run_id)[-1:]
    logins = [
        f"{attempt.executor} is not logged in, or its key was refused" for attempt in last if attempt.cause == "login"
    ]
    if last:
        notify(inv, module, project, "login", logins)
    memory = Memory(module, ledger, site.digests())
    memory.settle(inv)
    notify(inv, module, project, "board", board_needs(site.board(memory.holds())))
