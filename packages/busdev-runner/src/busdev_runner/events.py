"""Progress, as typed events. The ledger stores them, and whoever called us shows them."""

from __future__ import annotations

from dataclasses import dataclass

from busdev_runner.messages import (
    AgentSaid as AgentSaid,
    Detail as Detail,
    Diagnostics as Diagnostics,
    Event as Event,
    Failed as Failed,
    JobEnded as JobEnded,
    Level as Level,
    Note as Note,
    Output as Output,
    PhaseEnded as PhaseEnded,
    PhaseStarted as PhaseStarted,
    Printed as Printed,
    Problem as Problem,
    Waiting as Waiting,
    Warned as Warned,
    as_text as as_text,
)
from busdev_runner.text import one_line, outcome_word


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
        return f"check {self.command}"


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
class CheckFailed(Event):
    """For the record: the tests that failed with their messages, or else the end of the output."""

    command: str
    text: str
    LEVEL = "silent"

    def __str__(self) -> str:
        return self.text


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


@dataclass(frozen=True)
class RunEnded(Event):
    run: int
    status: str
    summary: str

    def __str__(self) -> str:
        return self.summary
