"""What can happen to a change. Each event is a line of its history, under the name of its class."""

from __future__ import annotations

from typing import Literal

from busdev_workflows.changes.model import Assignment, Landed, Question, Queued, Record, Refusal, Work, Worker, Worktree


class Event(Record, frozen=True, tag=True, tag_field="event"):
    pass


# The process that works on it.


class Claimed(Event, frozen=True):
    worker: Worker


class Released(Event, frozen=True):
    pass


class StopRequested(Event, frozen=True):
    pass


class Interrupted(Event, frozen=True):
    """A signal has ended its process, or that was found dead."""

    cause: Literal["signal", "killed"]


# Its flows.


class WorktreePlanned(Event, frozen=True):
    """With None, the worktree is given up, and the next one is made afresh."""

    worktree: Worktree | None


class WorktreePrepared(Event, frozen=True):
    checks: tuple[str, ...] | None
    # Variables that its flow gets from now on.
    values: dict[str, str]


class Paused(Event, frozen=True):
    question: Question


class OutageMet(Event, frozen=True):
    why: str


class BuildFailed(Event, frozen=True):
    cause: Literal["work", "review", "environment"]
    why: str


class Built(Event, frozen=True):
    """With a place in the queue, it lands next. Without, its branch waits."""

    work: Work
    queued: Queued | None


class Finished(Event, frozen=True):
    """There is nothing to land. After a revision that is only an `answer`, the branch waits as it was."""

    answer: str = ""


# A person.


class Resumed(Event, frozen=True):
    answer: str = ""
    reason: str = ""


class GateAnswered(Event, frozen=True):
    """It was answered on a terminal, so the change never waited."""

    question: str
    answer: str
    reason: str = ""


class Revised(Event, frozen=True):
    text: str


class RevisionDropped(Event, frozen=True):
    pass


class Accepted(Event, frozen=True):
    queued: Queued


class Cancelled(Event, frozen=True):
    pass


class Dropped(Event, frozen=True):
    pass


# The queue.


class LandingRefused(Event, frozen=True):
    refusal: Refusal


class RepairNeeded(Event, frozen=True):
    problem: str


class WorkLanded(Event, frozen=True):
    landed: Landed


class WorkReverted(Event, frozen=True):
    by: str


# What Git, or another change, shows.


class WorkChanged(Event, frozen=True):
    """Its branch has other commits, or their evidence has been worked out again."""

    work: Work


class BranchRenamed(Event, frozen=True):
    branch: str


class BaseChanged(Event, frozen=True):
    base: str | None
    parent: int | None = None


class ParentRejected(Event, frozen=True):
    pass


class Superseded(Event, frozen=True):
    by: int | None


class Abandoned(Event, frozen=True):
    """The user has removed its worktree or its branch."""


# The driver.


class Assigned(Event, frozen=True):
    assignment: Assignment


class AttemptCounted(Event, frozen=True):
    """With `discard`, unfinished work becomes a patch."""

    discard: bool
    why: str
