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
from busdev_cli.workflows.drive.boards import Site, Work
from busdev_cli.workflows.drive.dispatches import Dispatch, Memory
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
    """Record the run, write the lock and start the process; or give the lock that another driver wrote meanwhile."""
    module, ledger = memory.module, memory.ledger
    launch = None if work.command else replace(launch_of(work, worktree=True), options=kept_options(inv))
    if launch:
        prepared(inv, module, launch, cli)
    subjects = {name: memory.digests.get(name, "") for name in work.subjects}
    postponed = [one.run for one, fate in memory.fates() if fate == "postponed" and one.subjects == subjects]
    run = begin_run(inv, ledger, module, f"drive: {work.title}", postponed[0] if postponed else None)
    slug = decision.card.slug if decision.card else None
    extra = {"run": run, **({"milestone": decision.milestone} if decision.milestone else {})}
    flight = lock.Flight(inv.clock.now(), str(decision.data["action"]), slug or decision.milestone, os.getpid(), extra)
    module.repo.exclude(f"{site.lock_path.name}*")
    if in_the_way := lock.take_flight(site.lock_path, flight, is_dead=is_dead):
        ledger.update("runs", run, status="paused" if postponed else "cancelled")
        return in_the_way
    if launch and not postponed:
        launch.save(ledger, str(run))
    Dispatch(run, str(module.root), subjects, work.command).save(ledger)
    log = ledger.run_folder(run) / "drive.log"
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("ab") as output:
        child = subprocess.Popen(
            _command(inv, run),
            cwd=module.root,
            env={**{name: value for name, value in inv.env.items() if name != LOCKS}, MODULE_ROOT: str(module.root)},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    ledger.update("runs", run, pid=child.pid, pid_started=ProcessRef.of(child.pid).started)
    lock.replace_flight(site.lock_path, flight, replace(flight, pid=child.pid))
    child.returncode = 0  # Nobody waits for it, on purpose.
    inv.note(f"dispatched run {run} ({work.title}); its output goes to {log}")
    return None


def own_program() -> list[str]:
    """How to start this same bus-dev, whatever is on PATH. -P keeps a repository's files off its import path."""
    return [sys.executable, "-P", "-m", "busdev_cli"]


def _command(inv: Invocation, run: int) -> list[str]:
    flags = [f"--{name}={value}" for name in ("agent", "model", "timeout") if (value := getattr(inv.options, name))]
    return [*own_program(), *flags, "@drive", "work", str(run)]
