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
from busdev_driver.earlier_attempts import briefing, on_a_higher_tier
from busdev_driver.turns import note_turn
from busdev_driver.work import Work
from busdev_runner.marks import LOCKS
from busdev_runner.recording import begin_run
from busdev_runner.workspace import MODULE_ROOT, Workspace
from busdev_workflows.flow_call import FlowCall
from busdev_workflows.preflight import prepared
from busdev_workflows.prompting import BRIEFING


def dispatch(
    workspace: Workspace,
    site: Site,
    memory: Memory,
    decision: tasks.Decision,
    work: Work,
    worker: Sequence[str],
    caller: FlowCall,
    is_dead: Callable[[lock.Flight], bool],
    *,
    night: bool,
) -> Dispatch | lock.Flight:
    """Write the lock, record the run and start the process; or give the lock that another driver wrote meanwhile."""
    ledger = memory.ledger
    launch = None if work.command else replace(work.launch(worktree=True), options=workspace.options)
    failed = memory.earlier_attempts(work.tasks[0]) if work.tasks else []
    if launch:
        launch = on_a_higher_tier(workspace, ledger, launch, failed[-1][0]) if failed else launch
        prepared(workspace, launch, caller)
    slug = decision.card.slug if decision.card else decision.milestone
    extra = {"milestone": decision.milestone} if decision.milestone else {}
    flight = lock.Flight(workspace.now(), str(decision.data["action"]), slug, os.getpid(), extra)
    workspace.repo.exclude(f"{site.lock_path.name}*")
    if in_the_way := lock.take_flight(site.lock_path, flight, is_dead=is_dead):
        return in_the_way
    title = f"drive: {work.title}"
    postponed = (one for one, fate in memory.fates() if fate == "postponed")
    earlier = next((one for one in postponed if ledger.run(one.run).command == title), None)
    if earlier:
        # Before the run is ours again, or a kill here would make it look as if a person had continued it.
        revivals = earlier.revivals + (ledger.run(earlier.run).state != "paused")
        (earlier := replace(earlier, worker=None, night=night, revivals=revivals)).save(ledger)
    place = {"module": workspace.name, "root": workspace.root, "tree": workspace.repo.root}
    run = begin_run(ledger, workspace.now(), title, place, earlier.run if earlier else None)
    named = replace(flight, extra={**extra, "run": run})
    lock.replace_flight(site.lock_path, flight, named)
    subjects = {name: memory.digests[name] for name in work.subjects}
    started = earlier or Dispatch(run, str(workspace.root), subjects, work.command, night=night)
    started.save(ledger)
    if launch and not earlier:
        if failed:
            ledger.remember(BRIEFING, str(run), briefing(workspace, ledger, failed))
        launch.save(ledger, str(run))
    if decision.card:
        note_turn(workspace, ledger, decision.card, run)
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
    return started
