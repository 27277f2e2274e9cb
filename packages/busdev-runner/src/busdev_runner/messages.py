"""The events that are only words: results, notes and problems. Every command needs these, and few need `events`."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import ClassVar, Literal

from busdev_runner.text import outcome_word, plain

# A "result" belongs on standard output. What is "silent" is for records and progress lines only.
Level = Literal["result", "note", "detail", "warning", "error", "paused", "silent"]


@dataclass(frozen=True)
class Event:
    """`str(event)` says it in words. `jobs` names the parallel jobs that it comes from, the outermost first."""

    jobs: tuple[str, ...] = field(default=(), kw_only=True)
    LEVEL: ClassVar[Level] = "note"

    @property
    def level(self) -> Level:
        return self.LEVEL

    @property
    def activity(self) -> str | None:
        """What a progress line shows from now on: nothing if this is empty, and the same as before if None."""
        return None


@dataclass(frozen=True)
class Note(Event):
    text: str

    def __str__(self) -> str:
        return self.text


class Detail(Note):
    LEVEL = "detail"


class Printed(Note):
    """A line of a step's result."""

    LEVEL = "result"


class AgentSaid(Printed):
    pass


class Diagnostics(Detail):
    """A piece of an agent's error output."""


@dataclass(frozen=True)
class Output(Note):
    """A piece of a program's output, exactly as it came."""

    stream: Literal["stdout", "stderr"] = "stdout"

    @property
    def level(self) -> Level:
        return "result" if self.stream == "stdout" else "note"


@dataclass(frozen=True)
class Problem(Event):
    text: str
    hint: str | None = None

    def __str__(self) -> str:
        return f"{outcome_word(self.level)}: {self.text}" + (f"\nhint: {self.hint}" if self.hint else "")


class Warned(Problem):
    LEVEL = "warning"


class Failed(Problem):
    LEVEL = "error"


class Waiting(Problem):
    LEVEL = "paused"


class JobEnded(Note):
    """The last event of a parallel job, whose name is its text."""

    LEVEL = "silent"


@dataclass(frozen=True)
class PhaseStarted(Event):
    """Work has begun that a person waits for, and that prints nothing by itself. Phases nest."""

    name: str
    # Where there is no live line, it gets a line of its own once something runs in it.
    announced: bool = False
    LEVEL = "silent"

    def __str__(self) -> str:
        return f"{self.name}: started"


@dataclass(frozen=True)
class PhaseEnded(Event):
    name: str
    LEVEL = "silent"

    def __str__(self) -> str:
        return f"{self.name}: ended"


def as_text(event: Event) -> str:
    """What an event adds to a stream. Only a program's own output may hold what a terminal acts on."""
    if isinstance(event, Output):
        return event.text
    return plain(str(event)) + ("" if isinstance(event, Diagnostics) else "\n")
