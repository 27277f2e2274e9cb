"""Starts a dispatched run in a process that outlives the tick and its terminal."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import replace

import busdev_lock as lock
import busdev_tasks as tasks
from busdev_agentbridge import ProcessRef
from busdev_driver.boards import Site
from busdev_driver.dispatches import Dispatch, Memory, log_path
from busdev_driver.work import Work
from busdev_runner.marks import LOCKS
from busdev_runner.recording import begin_run
from busdev_runner.workspace import MODULE_ROOT, Workspace
from busdev_workflows.flow_call import FlowCall
from busdev_workflows.preflight import prepared


def dispatch(
    workspace: Workspace,
    site: Site,
    memory: Memory,
    decision: tasks.Decision,
    work: Work,
    worker: Sequence[str],
    caller: FlowCall,
    is_dead: Callable[[lock.Flight], bool],
) -> lock.Flight | None:
    """Write the lock, record the run and start the process; or give the lock that another driver wrote meanwhile."""
    ledger = memory.ledger
    launch = None if work.command else replace(work.launch(worktree=True), options=workspace.options)
    if launch:
        prepared(workspace, launch, caller)
    slug = decision.card.slug if decision.card else decision.milestone
    extra = {"milestone": decision.milestone} if decision.milestone else {}
    flight = lock.Flight(workspace.now(), str(decision.data["action"]), slug, os.getpid(), extra)
    workspace.repo.exclude(f"{site.lock_path.name}*")
    if in_the_way := lock.take_flight(site.lock_path, flight, is_dead=is_dead):
        return in_the_way
    title = f"drive: {work.title}"
    postponed = (one.run for one, fate in memory.fates() if fate == "postponed")
    earlier = next((run for run in postponed if ledger.run(run).command == title), None)
    place = {"module": workspace.name, "root": workspace.root, "tree": workspace.repo.root}
    run = begin_run(ledger, workspace.now(), title, place, earlier)
    named = replace(flight, extra={**extra, "run": run})
    lock.replace_flight(site.lock_path, flight, named)
    if launch and not earlier:
        launch.save(ledger, str(run))
    subjects = {name: memory.digests[name] for name in work.subjects}
    Dispatch(run, str(workspace.root), subjects, work.command).save(ledger)
    log = log_path(ledger, run)
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("ab") as output:
        child = subprocess.Popen(
            [*worker, str(run)],
            cwd=workspace.root,
            env={
                **{name: value for name, value in workspace.env.items() if name != LOCKS},
                MODULE_ROOT: str(workspace.root),
            },
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    ledger.update("runs", run, pid=child.pid, pid_started=ProcessRef.of(child.pid).started)
    lock.replace_flight(site.lock_path, named, replace(named, pid=child.pid))
    child.returncode = 0  # Nobody waits for it, on purpose.
    workspace.note(f"dispatched run {run} ({work.title}); its output goes to {log}")
    return None
