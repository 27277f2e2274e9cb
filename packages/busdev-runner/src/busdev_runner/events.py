"""Progress, as typed events. The ledger stores them, and whoever called us shows them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import ClassVar, Literal

from busdev_runner.text import one_line, outcome_word, plain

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


@dataclass(frozen=True)
class StepStarted(Event):
    step: str
    LEVEL = "silent"

    def __str__(self) -> str:
        return f"{self.step}: started"


@dataclass(frozen=True)
class StepEnded(Event):
    step: str
    status: str
    LEVEL = "silent"

    def __str__(self) -> str:
        return f"{self.step}: {outcome_word(self.status)}"

    @property
    def activity(self) -> str:
        return ""


@dataclass(frozen=True)
class AgentStarted(Event):
    step: str
    executor: str
    runtime: str
    model: str

    def __str__(self) -> str:
        named = "" if self.executor == self.runtime else f" (executor {self.executor})"
        return f"{self.step}: agent {self.runtime}, model {self.model}{named}"

    @property
    def activity(self) -> str:
        return f"{self.step} ({self.executor})"


class AgentEnded(StepEnded):
    def __str__(self) -> str:
        return f"{self.step}: the agent ended ({outcome_word(self.status)})"


@dataclass(frozen=True)
class ToolUsed(Event):
    tool: str
    summary: str
    LEVEL = "result"

    def __str__(self) -> str:
        return one_line(f"> {self.tool} {self.summary}")


@dataclass(frozen=True)
class CheckStarted(Event):
    command: str
    LEVEL = "silent"

    def __str__(self) -> str:
        return f"check {self.command}: started"

    @property
    def activity(self) -> str:
        return self.command


@dataclass(frozen=True)
class CheckEnded(Event):
    command: str
    # Why it failed; None if it passed.
    problem: str | None
    # False where the caller reports it in its own words.
    shown: bool = True

    def __str__(self) -> str:
        return f"check {self.command}: {f'failed ({self.problem})' if self.problem else 'passed'}"

    @property
    def level(self) -> Level:
        return "note" if self.shown else "silent"

    @property
    def activity(self) -> str:
        return ""


@dataclass(frozen=True)
class Committed(Event):
    commit: str
    subject: str
    # Its folder, if it was made in a submodule.
    submodule: str = ""
    # False where every line of standard output has to be JSON.
    is_result: bool = True

    def __str__(self) -> str:
        return f"committed {self.commit[:7]}{f' in {self.submodule}' if self.submodule else ''}: {self.subject}"

    @property
    def level(self) -> Level:
        return "result" if self.is_result else "note"


@dataclass(frozen=True)
class StateEntered(Event):
    flow: str
    state: str
    kind: str
    LEVEL = "detail"

    def __str__(self) -> str:
        return f"{self.flow}: {self.state}"


@dataclass(frozen=True)
class StateLeft(Event):
    flow: str
    state: str
    outcome: str
    LEVEL = "silent"

    def __str__(self) -> str:
        return f"{self.flow}: {self.state}: {outcome_word(self.outcome)}"


@dataclass(frozen=True)
class JobsChanged(Event):
    """Parallel jobs have started or ended."""

    done: int
    total: int
    running: tuple[str, ...]
    LEVEL = "silent"

    def __str__(self) -> str:
        return f"{self.done}/{self.total} done; running {', '.join(self.running) or 'none'}"

    @property
    def activity(self) -> str:
        return str(self) if self.running else ""


class JobEnded(Note):
    """The last event of a parallel job, whose name is its text."""

    LEVEL = "silent"


@dataclass(frozen=True)
class RunEnded(Event):
    run: int
    status: str
    summary: str

    def __str__(self) -> str:
        return self.summary


def as_text(event: Event) -> str:
    """What an event adds to a stream. Only a program's own output may hold what a terminal acts on."""
    if isinstance(event, Output):
        return event.text
    return plain(str(event)) + ("" if isinstance(event, Diagnostics) else "\n")
