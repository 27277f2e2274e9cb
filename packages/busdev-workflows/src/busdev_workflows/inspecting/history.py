"""What has happened to a change, as a person would tell it."""

from __future__ import annotations

from typing import NamedTuple

from busdev_runner import listed, plural
from busdev_workflows.changes import events, store
from busdev_workflows.changes.view import View


class Moment(NamedTuple):
    at: float
    # One word, such as "requested", "asked", "answered", "revised", "refused" or "reverted".
    kind: str
    text: str


def history_of(view: View) -> list[Moment]:
    """The oldest first. It leaves out the bookkeeping of processes and worktrees."""
    if view.change is None:
        return []
    moments = [Moment(view.run.started_at, "requested", view.change.request.values.get("goal") or view.title)]
    for at, event in store.events_of(view.ledger, view.change.key):
        moments += [Moment(at, kind, text) for kind, text in _of_person(event) or _of_work(event) or _of_git(event)]
    return moments


def _of_person(event: events.Event) -> list[tuple[str, str]]:
    match event:
        case events.Paused():
            return [("asked", event.question.text)]
        case events.GateAnswered():
            return [("asked", event.question), ("answered", _joined(event.answer, event.reason))]
        case events.Resumed():
            return [("answered", _joined(event.answer, event.reason)) if event.answer else ("continued", "")]
        case events.Revised():
            return [("revised", event.text)]
        case events.RevisionDropped():
            return [("dropped", "the unfinished revision")]
        case events.Accepted():
            return [("accepted", "")]
        case events.Cancelled():
            return [("cancelled", "")]
        case events.Dropped():
            return [("rejected", "")]
    return []


def _of_work(event: events.Event) -> list[tuple[str, str]]:
    match event:
        case events.Built():
            # No evidence here: the branch may have other files by now.
            return [("built", f"{plural(len(event.work.commits), 'commit')}, up to {event.work.tip[:7]}")]
        case events.BuildFailed():
            return [("failed", event.why)]
        case events.OutageMet():
            return [("stopped", event.why)]
        case events.Interrupted():
            return [("stopped", "its process was killed" if event.cause == "killed" else "")]
        case events.Finished():
            return [("unchanged", event.answer) if event.answer else ("ended", "with nothing to land")]
        case events.LandingRefused():
            return [("refused", event.refusal.why)]
        case events.RepairNeeded():
            return [("repairing", event.problem)]
        case events.WorkLanded():
            return [("landed", listed(commit[:7] for commit in event.landed.commits))]
        case events.WorkReverted():
            return [("reverted", f"by {event.by[:7]}" if event.by else "its work was gone already")]
        case events.AttemptCounted(discard=True):
            return [("discarded", event.why)]
    return []


def _of_git(event: events.Event) -> list[tuple[str, str]]:
    match event:
        case events.WorkChanged():
            return [("updated", f"its branch is at {event.work.tip[:7]}")]
        case events.BranchRenamed():
            return [("renamed", f"to {event.branch}")]
        case events.BaseChanged():
            return [("moved", f"onto run {event.parent}" if event.parent else f"onto {event.base or 'HEAD'}")]
        case events.ParentRejected():
            return [("asked", "the run that it builds on was rejected. Land only its own work?")]
        case events.Superseded():
            return [("ended", f"run {event.by} has its branch" if event.by else "its branch was merged by hand")]
        case events.Abandoned():
            return [("abandoned", "its branch or its worktree was removed")]
    return []


def _joined(answer: str, reason: str) -> str:
    return f"{answer}: {reason}" if reason else answer
