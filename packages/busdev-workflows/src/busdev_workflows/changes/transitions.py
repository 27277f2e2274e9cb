"""The one place that chooses a change's state. It is pure: it reads no clock, file or repository."""

from __future__ import annotations

from msgspec.structs import replace

from busdev_runner import Failure
from busdev_workflows.changes import events
from busdev_workflows.changes.model import (
    Building,
    Change,
    Done,
    Failed,
    Landed,
    Question,
    Queued,
    Ready,
    Refusal,
    Rejected,
    Repair,
    Reverted,
    Stopped,
    Waiting,
    Worker,
)


class MovedOn(Failure):
    """An event or an answer was for a state that the change has left."""


def transition(change: Change, event: events.Event) -> Change:
    """The change after the event. Raises if the event does not fit its state."""
    for rule in (_of_process, _of_flows, _of_person, _of_queue, _of_git, _of_driver):
        if after := rule(change, event):
            return replace(after, version=change.version + 1)
    raise MovedOn(
        f"run {change.id} has moved on, and is {change.state_name} now", "look at how it stands, and answer again"
    )


def _of_process(change: Change, event: events.Event) -> Change | None:
    worker = change.worker
    match event:
        case events.Claimed() if worker is None or worker.hands_over:
            return _claimed(change, event.worker)
        case events.Released() if worker and not change.is_under_way:
            return replace(change, worker=None)
        case events.StopRequested() if worker:
            return replace(change, worker=replace(worker, asked_to_stop=True))
        case events.Interrupted() if worker:
            stopped = Stopped("person" if worker.asked_to_stop else event.cause)
            change = replace(change, worker=None, unfinished_answer=worker.answer)
            if isinstance(change.state, Queued) and change.branch:
                return replace(change, state=Ready())
            return replace(change, state=stopped) if change.is_under_way else change
    return None


def _claimed(change: Change, worker: Worker) -> Change:
    assignment = change.assignment
    if assignment and not worker.for_driver:
        assignment = replace(assignment, taken_over=True)
    return replace(change, worker=worker, unfinished_answer="", assignment=assignment)


def _of_flows(change: Change, event: events.Event) -> Change | None:
    if not isinstance(change.state, Building):
        return None
    match event:
        case events.WorktreePlanned():
            return replace(change, worktree=event.worktree)
        case events.WorktreePrepared() if change.worktree:
            request = replace(change.request, values={**change.request.values, **event.values})
            return replace(change, request=request, checks=event.checks, worktree=replace(change.worktree, in_use=True))
        case events.Paused():
            return replace(change, state=Waiting(event.question))
        case events.OutageMet():
            return replace(change, state=Stopped("outage", event.why))
        case events.BuildFailed():
            in_use = change.worktree is not None and change.worktree.in_use
            return replace(change, state=Failed(event.cause, event.why), worktree=change.worktree if in_use else None)
        case events.Built() if change.branch:
            return replace(change, state=event.queued or Ready(), work=event.work, worktree=None, repair=None)
        case events.Built() if event.queued:
            return replace(change, state=event.queued, work=event.work, repair=None)
        case events.GateAnswered():
            return change
        case events.Finished() if event.answer and change.has_waiting_branch:
            return replace(change, state=Ready(), worktree=None)
        case events.Finished():
            return replace(change, state=Done(answer=event.answer), worktree=None)
    return None


def _of_person(change: Change, event: events.Event) -> Change | None:
    waits = change.has_waiting_branch and not change.is_under_way
    match event:
        case events.Resumed() if change.can_go_on:
            return replace(change, state=Building(), refusal=None)
        case events.Revised() if change.can_go_on or waits:
            request = replace(change.request, revisions=(*change.request.revisions, event.text))
            return replace(change, state=Building(), request=request, refusal=None)
        case events.RevisionDropped() if change.can_go_on and waits:
            return replace(change, state=Ready(), worktree=None, repair=None)
        case events.Accepted() if waits and not change.can_go_on and change.parent is None:
            return replace(change, state=event.queued, refusal=None)
        case events.Cancelled() if change.can_go_on or isinstance(change.state, Building):
            if change.has_waiting_branch:
                return replace(change, state=Ready(), worktree=None, repair=None)
            return replace(change, state=Rejected("cancelled"))
        case events.Dropped() if not change.has_ended or isinstance(change.state, Rejected):
            return replace(change, state=Rejected(), worktree=None)
    return None


def _of_queue(change: Change, event: events.Event) -> Change | None:
    state = change.state
    match event:
        case events.LandingRefused() if isinstance(state, Queued):
            work = change.work
            if work and event.refusal.known_failures:
                work = replace(work, known_failures=event.refusal.known_failures)
            return replace(change, state=_after_refusal(change, event.refusal), refusal=event.refusal, work=work)
        case events.RepairNeeded() if isinstance(state, Queued) and not state.repaired:
            repair = Repair(event.problem, lands=state.unattended)
            return replace(change, state=Building(), repair=repair, repairs=change.repairs + 1)
        # Git is the truth about commits, so this fits even a change that was rejected a moment ago.
        case events.WorkLanded() if not isinstance(state, Landed | Reverted):
            return replace(change, state=event.landed, worktree=None, repair=None, refusal=None)
        case events.WorkReverted() if isinstance(state, Landed):
            return replace(change, state=Reverted(state.commits, event.by))
    return None


def _after_refusal(change: Change, refusal: Refusal) -> Ready | Stopped | Failed:
    if change.branch:
        return Ready()
    if refusal.excuse == "later":
        return Stopped("environment", refusal.why)
    return Failed("outdated" if refusal.excuse else "landing", refusal.why)


def _of_git(change: Change, event: events.Event) -> Change | None:
    if isinstance(event, events.Abandoned) and change.state == Rejected("cancelled"):
        return replace(change, state=Rejected("abandoned"), worktree=None)
    if change.has_ended:
        return None
    match event:
        case events.WorkChanged() if change.work:
            return replace(change, work=event.work, refusal=None)
        case events.BranchRenamed():
            return replace(change, branch=event.branch)
        case events.BaseChanged():
            return replace(change, base=event.base, parent=event.parent)
        case events.ParentRejected() if isinstance(change.state, Ready) and change.parent:
            text = f"run {change.parent}, which it builds on, was rejected. Land only its own work?"
            return replace(change, state=Waiting(Question("parent_rejected", text)), parent=None)
        case events.Superseded():
            return replace(change, state=Done(event.by), worktree=None)
        case events.Abandoned():
            return replace(change, state=Rejected("abandoned"), worktree=None)
    return None


def _of_driver(change: Change, event: events.Event) -> Change | None:
    match event:
        case events.Assigned():
            return replace(change, assignment=event.assignment)
        case events.AttemptCounted() if change.assignment and not change.is_under_way:
            change = replace(change, assignment=None)
            if not (event.discard and change.can_go_on) or change.has_waiting_branch:
                return change
            return replace(change, state=Failed("work", event.why, final=True), worktree=None)
    return None
