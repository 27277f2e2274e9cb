"""Starts a dispatched run in a process that outlives the tick and its terminal."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import replace

from msgspec import structs

import busdev_lock as lock
import busdev_tasks as tasks
from busdev_driver.boards import Site
from busdev_driver.dispatches import Memory, assignment_of, log_path
from busdev_driver.earlier_attempts import briefing, on_a_higher_tier
from busdev_driver.turns import note_turn
from busdev_driver.work import Work
from busdev_runner import Workspace
from busdev_runner.ledger import Ledger
from busdev_runner.runs import begin_run
from busdev_workflows.building import begin, hand_over
from busdev_workflows.changes import Assignment, Change, Stopped, Worker, events, store
from busdev_workflows.flows import prepared
from busdev_workflows.flows.states import BRIEFING


def dispatch(
    workspace: Workspace,
    site: Site,
    memory: Memory,
    decision: tasks.Decision,
    work: Work,
    worker: Sequence[str],
    is_dead: Callable[[lock.Flight], bool],
    *,
    night: bool,
) -> Change | lock.Flight:
    """Write the lock, record the run and start the process; or give the lock that another driver wrote meanwhile."""
    ledger = memory.ledger
    request = work.request(worktree=not work.command)
    failed = memory.earlier_attempts(request.tasks[0]) if request.tasks else []
    if failed:
        request = on_a_higher_tier(workspace, ledger, request, failed[-1][0])
    if not work.command:
        _, request = prepared(workspace, request)
    slug = decision.card.slug if decision.card else decision.milestone
    extra = {"milestone": decision.milestone} if decision.milestone else {}
    flight = lock.Flight(workspace.now(), str(decision.data["action"]), slug, os.getpid(), extra)
    workspace.repo.exclude(f"{site.lock_path.name}*")
    if in_the_way := lock.take_flight(site.lock_path, flight, is_dead=is_dead):
        return in_the_way
    title = f"drive: {work.title}"
    postponed = (one for one, fate in memory.fates() if fate == "postponed")
    earlier = next((one for one in postponed if ledger.run(one.id).command == title), None)
    place = {"module": workspace.name, "root": workspace.root, "tree": workspace.repo.root}
    run = begin_run(ledger, workspace.now(), title, place, earlier.id if earlier else None)
    named = replace(flight, extra={**extra, "run": run})
    lock.replace_flight(site.lock_path, flight, named)
    holder = store.this_process(for_driver=True, hands_over=True)
    if earlier:
        change = _revived(ledger, earlier, holder, night=night)
    else:
        if failed:
            ledger.remember(BRIEFING, str(run), briefing(workspace, ledger, failed))
        assignment = Assignment({name: memory.digests[name] for name in work.subjects}, work.command, night)
        change = begin(workspace, ledger, str(run), request, holder, apart=not work.command, assignment=assignment)
    if decision.card:
        note_turn(workspace, ledger, decision.card, run)
    log = log_path(ledger, run)
    process = hand_over(workspace, change, worker, log)
    lock.replace_flight(site.lock_path, named, replace(named, pid=process.pid))
    workspace.note(f"dispatched run {run} ({work.title}); its output goes to {log}")
    return change


def _revived(ledger: Ledger, change: Change, holder: Worker, *, night: bool) -> Change:
    assignment = assignment_of(change)
    was_killed = isinstance(change.state, Stopped) and change.state.cause in ("killed", "signal")
    assignment = structs.replace(assignment, night=night, revivals=assignment.revivals + was_killed)
    happenings = (events.Claimed(holder), events.Assigned(assignment), events.Resumed())
    return store.apply_all(ledger, [(change.key, event) for event in happenings])[-1]
