"""What the driver makes of the changes that it started: their fate, failure counts, and what they hold back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import busdev_gitops as gitops
from busdev_runner import Workspace, one_line
from busdev_runner.ledger import Ledger
from busdev_workflows.changes import (
    Assignment,
    Change,
    Failed,
    Rejected,
    Stopped,
    Waiting,
    events,
    last_failure,
    reconcile,
    store,
    unfinished,
)
from busdev_workflows.commands import failure_key

FAILURE_LIMIT = 3
Fate = Literal[
    "running",
    "ended",  # The driver's own attempt is over, well or badly.
    "postponed",  # No agent could work, or its commits could not land yet; a later tick goes on with it.
    "dropped",  # It cannot go on, through no fault of its work.
    "theirs",  # Its worktree is left to a person, and never discarded.
    "closed",  # That person finished it, or removed the worktree.
]
Fates = list[tuple[Change, Fate]]


def dispatches_of(workspace: Workspace, ledger: Ledger) -> list[Change]:
    """The changes of a module whose attempts the driver has yet to count, the oldest first."""
    assigned = (change for change in reversed(store.open_changes(ledger)) if change.assignment)
    return [change for change in assigned if ledger.run(change.id).root == str(workspace.root)]


def assignment_of(change: Change) -> Assignment:
    assert change.assignment
    return change.assignment


def has_worked(ledger: Ledger) -> bool:
    """Whether the driver is in use in this repository."""
    if any(ledger.facts(kind) for kind in ("turn", "failures", "needs")):
        return True
    return any(change.assignment for change in store.open_changes(ledger))


def obstacle_of(change: Change) -> str | None:
    """What in the environment has stopped a change, for a person."""
    state = change.state
    return state.why if isinstance(state, Stopped | Failed) and state.cause == "environment" else None


@dataclass(frozen=True)
class Memory:
    """`digests` has the tasks and features that are open now."""

    workspace: Workspace
    ledger: Ledger
    digests: Mapping[str, str]

    def fates(self) -> Fates:
        return [(change, self._fate(change)) for change in dispatches_of(self.workspace, self.ledger)]

    def earlier_attempts(self, subject: str) -> list[tuple[int, str]]:
        """The runs that have failed at it since its file last changed, each with the reason."""
        last = self.ledger.fact("failures", failure_key(self.workspace, subject)) or {}
        return [(run, why) for run, why in last.get("earlier", ()) if last["digest"] == self.digests.get(subject)]

    def holds(self) -> dict[str, str]:
        """Why the driver must skip a task or a feature, by its id."""
        holds: dict[str, str] = {}
        for view in unfinished(self.ledger):
            change = view.change
            run = view.run
            if change and not change.assignment and run.status == "paused" and run.root == str(self.workspace.root):
                names = [*change.request.tasks, *filter(None, map(change.request.values.get, ("task", "feature")))]
                holds |= dict.fromkeys(names, f"run {run.id} is paused; `bus-dev flow continue {run.id}` goes on")
        fates = self.fates()
        return self.parked(fates) | holds | self.kept(fates)

    def parked(self, fates: Fates) -> dict[str, str]:
        """The holds on what has failed too often."""
        failures = self.ledger.facts("failures")
        for change in (one for one, fate in fates if fate == "ended"):
            failures |= self._blame(change)
        holds = {}
        for key, last in failures.items():
            name = key.removeprefix(failure_key(self.workspace, ""))
            if last["count"] >= FAILURE_LIMIT and self.digests.get(name) == last["digest"]:
                why = f"{name} is parked after {FAILURE_LIMIT} failed attempts"
                holds[name] = f"{why}; see {log_path(self.ledger, last['run'])}, then edit its file to try again"
        return holds

    def kept(self, fates: Fates) -> dict[str, str]:
        """The holds on what has a worktree that is left to a person."""
        holds: dict[str, str] = {}
        for change in (one for one, fate in fates if fate == "theirs"):
            why = f"run {change.id} {_left_to_a_person(change)} remove {self._worktree(change)} to start afresh"
            holds |= dict.fromkeys(assignment_of(change).subjects, why)
        return holds

    def settle(self, workspace: Workspace) -> None:
        """Count the attempts that are over, and turn what they left into patches. Hold the tick's lock."""
        for change, fate in self.fates():
            if fate not in ("ended", "dropped", "closed"):
                continue
            for key, failure in self._blame(change).items() if fate == "ended" else ():
                self.ledger.remember("failures", key, failure)
            if self.ledger.run(change.id).status == "paused":
                self.ledger.update("runs", change.id, status="cancelled")
            if fate == "closed" and change.can_go_on and not change.has_waiting_branch:
                store.apply(self.ledger, change.key, events.Abandoned())
            why = change.state.why if isinstance(change.state, Failed) else why_it_failed(self.ledger, change)
            counted = events.AttemptCounted(discard=fate != "closed", why=why)
            for line in reconcile(workspace, store.apply(self.ledger, change.key, counted)):
                workspace.note(f"the driver gave up run {change.id}, so it cannot be continued: {line}")

    def _fate(self, change: Change) -> Fate:
        assignment = assignment_of(change)
        state = change.state
        if change.is_under_way or change.worker:
            return "running"
        has_worktree = self._worktree(change) is not None
        if _left_to_a_person(change):
            return "theirs" if has_worktree else "closed"
        if isinstance(state, Stopped):
            unchanged = all(self.digests.get(name) == digest for name, digest in assignment.subjects.items())
            can_wait = unchanged and has_worktree
            if can_wait and change.work:  # It is built and paid for.
                return "postponed"
            if state.cause in ("outage", "environment") or (assignment.night and assignment.revivals < FAILURE_LIMIT):
                return "postponed" if can_wait else "dropped"
        if isinstance(state, Rejected):
            return "closed"
        return "dropped" if isinstance(state, Failed) and state.cause in ("environment", "outdated") else "ended"

    def _blame(self, change: Change) -> dict[str, dict[str, Any]]:
        """The failure counts after an attempt. One that reports success but advances nothing has failed too."""
        assignment = assignment_of(change)
        # With no worktree, a failed agent's own edits are there, and must not start the count afresh.
        in_place = assignment.command and not change.has_ended
        counts = {}
        for name, digest in assignment.subjects.items():
            key, now = failure_key(self.workspace, name), self.digests.get(name)
            last = self.ledger.fact("failures", key) or {}
            if (now == digest or in_place) and last.get("run") != change.id:
                before = last if last.get("digest") == digest else {}
                earlier = [*before.get("earlier", ()), (change.id, why_it_failed(self.ledger, change))]
                count = before.get("count", 0) + 1
                counts[key] = {"count": count, "digest": now, "run": change.id, "earlier": earlier}
        return counts

    def _worktree(self, change: Change) -> Path | None:
        worktree = gitops.find_worktree(self.workspace.repo, change.work_branch) if change.worktree else None
        return worktree.root if worktree else None


def _left_to_a_person(change: Change) -> str | None:
    """Why, if it is, and how they can go on."""
    go_on = f"`bus-dev flow continue {change.id}` goes on, or"
    match change.state:
        case Stopped(cause="person"):
            return f"was stopped; {go_on}"
        case Waiting(question=question) if question.kind in ("question", "blocked"):
            return f"waits, since {one_line(question.in_words, 1000)} (`bus-dev revise {change.id} TEXT` answers); or"
        case Waiting(question=question):
            return f"is paused ({one_line(question.text)}); {go_on}"
        case Failed(cause="outdated"):
            pass
        case Failed(cause="landing", why=why):
            return f"could not land its commits ({why}); {go_on}"
        case Failed(why=why) if change.work and not change.branch:
            return f"could not land its commits ({change.repair.problem if change.repair else why}); {go_on}"
        case Rejected(how="cancelled"):
            return "was cancelled;"
    return f"was continued by hand, and is unfinished; {go_on}" if assignment_of(change).taken_over else None


def why_it_failed(ledger: Ledger, change: Change) -> str:
    """All that its last failed state had to say, or else the change's own reason."""
    state = change.state
    if isinstance(state, Stopped):
        return state.why or "it was killed"
    failed = [one for one in ledger.states(change.id) if one.outcome == "failed" and one.detail]
    if isinstance(state, Failed) and not (failed and state.why == last_failure(ledger, change.id)):
        return state.why
    return f"{failed[-1].name} failed: {str(failed[-1].detail).strip()}" if failed else "it advanced nothing"


def log_path(ledger: Ledger, run: int) -> Path:
    return ledger.run_folder(run) / "drive.log"
