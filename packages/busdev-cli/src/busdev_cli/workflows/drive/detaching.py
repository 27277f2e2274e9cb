"""Starts a dispatched run in a process that outlives the tick and its terminal."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import replace

import busdev_lock as lock
import busdev_tasks as tasks
from busdev_agentbridge import ProcessRef
from busdev_cli.invocation import Invocation
from busdev_cli.module import MODULE_ROOT
from busdev_cli.runner import begin_run
from busdev_cli.services.marks import LOCKS
from busdev_cli.within import FlowFlags
from busdev_cli.workflows.drive.boards import Site
from busdev_cli.workflows.drive.dispatches import Dispatch, Memory, log_path
from busdev_cli.workflows.drive.work import Work
from busdev_cli.workflows.flows.launch import Launch, kept_options
from busdev_cli.workflows.flows.library import Cli
from busdev_cli.workflows.flows.preflight import prepared


def launch_of(work: Work, *, worktree: bool) -> Launch:
    """A directive is always carried out with --auto."""
    task_ids = list(work.subjects) if work.flow == "task" else []
    return Launch(work.flow, dict(work.values), FlowFlags(auto=True, worktree=worktree), task_ids, reapply=True)


def dispatch(
    inv: Invocation,
    site: Site,
    memory: Memory,
    decision: tasks.Decision,
    work: Work,
    cli: Cli,
    is_dead: Callable[[lock.Flight], bool],
) -> lock.Flight | None:
    """Write the lock, record the run and start the process; or give the lock that another driver wrote meanwhile."""
    module, ledger = memory.module, memory.ledger
    launch = None if work.command else replace(launch_of(work, worktree=True), options=kept_options(inv))
    if launch:
        prepared(inv, module, launch, cli)
    slug = decision.card.slug if decision.card else decision.milestone
    extra = {"milestone": decision.milestone} if decision.milestone else {}
    flight = lock.Flight(inv.clock.now(), str(decision.data["action"]), slug, os.getpid(), extra)
    module.repo.exclude(f"{site.lock_path.name}*")
    if in_the_way := lock.take_flight(site.lock_path, flight, is_dead=is_dead):
        return in_the_way
    title = f"drive: {work.title}"
    postponed = (one.run for one, fate in memory.fates() if fate == "postponed")
    earlier = next((run for run in postponed if ledger.run(run).command == title), None)
    run = begin_run(inv, ledger, module, title, earlier)
    named = replace(flight, extra={**extra, "run": run})
    lock.replace_flight(site.lock_path, flight, named)
    if launch and not earlier:
        launch.save(ledger, str(run))
    subjects = {name: memory.digests[name] for name in work.subjects}
    Dispatch(run, str(module.root), subjects, work.command).save(ledger)
    log = log_path(ledger, run)
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("ab") as output:
        child = subprocess.Popen(
            [*own_program(inv), "@drive", "work", str(run)],
            cwd=module.root,
            env={**{name: value for name, value in inv.env.items() if name != LOCKS}, MODULE_ROOT: str(module.root)},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    ledger.update("runs", run, pid=child.pid, pid_started=ProcessRef.of(child.pid).started)
    lock.replace_flight(site.lock_path, named, replace(named, pid=child.pid))
    child.returncode = 0  # Nobody waits for it, on purpose.
    inv.note(f"dispatched run {run} ({work.title}); its output goes to {log}")
    return None


def own_program(inv: Invocation) -> list[str]:
    """How to start this same bus-dev with the same flags. -P keeps a repository's files off its import path."""
    flags = [f"--{name}={value}" for name in ("agent", "model", "timeout") if (value := getattr(inv.options, name))]
    return [sys.executable, "-P", "-m", "busdev_cli", *flags]
