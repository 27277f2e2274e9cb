"""A change and its states, as they are stored. The names of these classes and their fields are the stored format."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct, field

from busdev_runner.review import Finding
from busdev_workflows.flow_call import FlowFlags


class Record(Struct, frozen=True, omit_defaults=True):
    pass


class Request(Record, frozen=True):
    """What was asked for: one flow or, with `tasks`, that flow for each of them."""

    flow: str
    values: dict[str, str] = {}
    flags: FlowFlags = field(default_factory=FlowFlags)
    # For people. Without one, the tasks' names or the run's command stand in.
    title: str = ""
    tasks: tuple[str, ...] = ()
    workers: int = 1
    keep_going: bool = False
    # The command's --agent, --model, --timeout, --wait and --sandbox, which hold when it is continued.
    options: dict[str, str | bool] = {}
    # "merge" or "branch" for work in a worktree. Empty leaves it to the settings.
    deliver: str = ""
    # The name of the branch to deliver, which may be one that an earlier change delivered.
    branch: str = ""
    # The change to build on, and the change to take back.
    on: int | None = None
    reverts: int | None = None
    # Land the branch without waiting for a person.
    accept: bool = False
    # It is a `do`. If the project has no checks, these script actions stand in, by name.
    adopt: bool = False
    guessed: dict[str, str] = {}
    revisions: tuple[str, ...] = ()
    # A commit of the uncommitted work that the person has handed over.
    handed: str = ""

    @property
    def task_names(self) -> tuple[str, ...]:
        """The tasks that it is for, as they were named."""
        return self.tasks or tuple(filter(None, [self.values.get("task")]))


class Work(Record, frozen=True):
    """Commits that have passed the checks. The work is the difference from `start` to `tip`."""

    title: str
    start: str
    tip: str
    # Oldest first.
    commits: tuple[str, ...]
    # The first `start` that it had. No commit up to that one is its own.
    origin: str
    tasks: tuple[str, ...] = ()
    proofs: tuple[str, ...] = ()
    # The features whose files must still be valid where it lands.
    features: tuple[str, ...] = ()
    # The user's checkout lacks these checks if they were guessed, or if it is on another branch by now.
    checks: tuple[str, ...] | None = None
    guessed: dict[str, str] = {}
    # What failed before the change too, and has been shown to a person. Any other failure stops it from landing.
    known_failures: tuple[str, ...] = ()
    # False for a flow of the user's own that runs no check.
    checked: bool = True
    summary: str = ""
    # The review in Markdown, and as data.
    findings: str = ""
    review: tuple[Finding, ...] = ()
    # "proven" or "checked", and why. Evidence is for one tree, so it is emptied and marked when the tree changes.
    evidence: str = ""
    evidence_summary: str = ""
    evidence_is_stale: bool = False
    proving_tests: tuple[str, ...] = ()
    # After a repair: the merge as Git left it. The difference from here to `tip` is the repair alone.
    before_repair: str = ""


class Worktree(Record, frozen=True):
    """The worktree that a change has, or is about to get."""

    # The commit at which it is made, and the commit of the base from which the work is measured.
    start: str
    fork: str
    # The checks have run there, and an agent may have worked. Losing it now loses work.
    in_use: bool = False


class Repair(Record, frozen=True):
    """The base has moved, and the work conflicts with it or fails on it."""

    problem: str
    # Whether the result goes back to the queue, since the work was to land unattended.
    lands: bool


class Worker(Record, frozen=True):
    """The one process that may act on a change."""

    pid: int
    started: float
    # The answer that it is carrying out.
    answer: str = ""
    for_driver: bool = False
    # It only holds the change for a process that it is starting.
    hands_over: bool = False
    asked_to_stop: bool = False


class Assignment(Record, frozen=True):
    """What the driver remembers of a change that it started, until it has counted the attempt."""

    # The tasks or features that a failure counts against, each with the digest of its file.
    subjects: dict[str, str]
    # In an sdlc project, the slash command for Claude.
    command: str | None = None
    # A night started it, so it goes on after a kill; and how often it has.
    night: bool = False
    revivals: int = 0
    # A person has continued it.
    taken_over: bool = False


class Refusal(Record, frozen=True):
    """Why the queue did not land a change."""

    why: str
    hint: str | None = None
    output: str = ""
    # Nothing is wrong with the work: it only has to wait ("later"), or it is no longer wanted ("outdated").
    excuse: Literal["", "later", "outdated"] = ""
    # What fails on the base by itself. A person who is shown that, and answers again, has given their word.
    known_failures: tuple[str, ...] = ()


class Question(Record, frozen=True):
    """A "doubt" is a gate that a failure led to. "inline" waits for the calling agent, not for a person.

    "question" and "blocked" are an agent's own words, and `revise` answers them in its session.
    """

    kind: Literal["gate", "doubt", "inline", "parent_rejected", "question", "blocked"]
    text: str

    @property
    def in_words(self) -> str:
        openings = {"question": "the agent asks: ", "blocked": "the agent is blocked: "}
        return openings.get(self.kind, "") + self.text


class _State(Record, frozen=True, tag=str.lower, tag_field="state"):
    pass


class Building(_State, frozen=True):
    pass


class Waiting(_State, frozen=True):
    question: Question


class Stopped(_State, frozen=True):
    cause: Literal["person", "signal", "killed", "outage", "environment"]
    why: str = ""


class Failed(_State, frozen=True):
    cause: Literal["work", "review", "landing", "environment", "outdated"]
    why: str
    # The driver has counted it and removed its worktree, or the user removed that. It cannot go on.
    final: bool = False


class Ready(_State, frozen=True):
    """Its branch waits for a person."""


class Queued(_State, frozen=True):
    since: float
    # Only changes that are checked in the same way are checked together.
    lane: str
    unattended: bool
    repaired: bool = False


class Landed(_State, frozen=True):
    at: float
    commits: tuple[str, ...]
    # The change's own work is the difference between these. Commits that a flow made in place have neither.
    before: str = ""
    after: str = ""


class Reverted(_State, frozen=True):
    commits: tuple[str, ...]
    # Empty if the work was gone already.
    by: str = ""


class Rejected(_State, frozen=True):
    """A "cancelled" change keeps its worktree. The user removed that of an "abandoned" one, or its branch."""

    how: Literal["rejected", "cancelled", "abandoned"] = "rejected"


class Done(_State, frozen=True):
    """It has ended with nothing to land, or a later change has gone on with its branch."""

    successor: int | None = None
    # What its agent said, if that was all that it did.
    answer: str = ""


State = Building | Waiting | Stopped | Failed | Ready | Queued | Landed | Reverted | Rejected | Done


class Change(Record, frozen=True):
    # The run that began it. A flow or a task inside that run adds its place there, as in "12/0007-task".
    key: str
    # Relative to the repository.
    module: str
    request: Request
    state: State
    # It rises with each event.
    version: int = 1
    # The branch that it lands on; None is a detached HEAD. If it is stacked, its parent has to land there first.
    base: str | None = None
    parent: int | None = None
    # The branch of its worktree, empty if it works in place; and the branch that it delivers, if any.
    work_branch: str = ""
    branch: str = ""
    worktree: Worktree | None = None
    # Its checks, if the user's checkout has none.
    checks: tuple[str, ...] | None = None
    work: Work | None = None
    repair: Repair | None = None
    repairs: int = 0
    # Why it last failed to land, until it is worked on again.
    refusal: Refusal | None = None
    worker: Worker | None = None
    # The answer that a kill cut short. It may be given again.
    unfinished_answer: str = ""
    assignment: Assignment | None = None

    @property
    def id(self) -> int:
        return int(self.key.partition("/")[0])

    @property
    def state_name(self) -> str:
        return type(self.state).__name__.lower()

    @property
    def is_under_way(self) -> bool:
        return isinstance(self.state, Building | Queued)

    @property
    def can_go_on(self) -> bool:
        """Whether `flow continue` has something to do."""
        if isinstance(self.state, Failed):
            return not self.state.final
        if isinstance(self.state, Waiting):
            return self.state.question.kind != "parent_rejected"
        return isinstance(self.state, Stopped)

    @property
    def has_ended(self) -> bool:
        if isinstance(self.state, Failed):
            return self.state.final
        return isinstance(self.state, Landed | Reverted | Rejected | Done)

    @property
    def holder(self) -> str:
        """The branch that has its `work`."""
        return self.branch or self.work_branch

    @property
    def has_waiting_branch(self) -> bool:
        """Whether it has delivered a branch that is neither landed nor dropped. A revision may be under way."""
        return bool(self.branch and self.work) and not self.has_ended
