"""What a flow is given by whoever starts it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from busdev_runner.result import StepResult
from busdev_runner.workspace import Workspace


@dataclass(frozen=True)
class FlowFlags:
    """The flags of a flow. They hold for the flows that it starts, and when it is continued."""

    auto: bool = False
    approve_taste: bool = False
    # The taste gates that are approved by name.
    approved: tuple[str, ...] = ()
    record: bool = False
    worktree: bool = False
    # By prompt: `implementAgent=codex` is {"implement": "codex"}.
    agents: Mapping[str, str] = field(default_factory=dict)

    def joined(self, own: FlowFlags) -> FlowFlags:
        """These, with an inner flow's own added."""
        switches = {n: getattr(self, n) or getattr(own, n) for n in ("auto", "approve_taste", "record", "worktree")}
        return FlowFlags(**switches, approved=(*self.approved, *own.approved), agents={**self.agents, **own.agents})


@dataclass(frozen=True)
class Reply:
    """What `flow continue` brings to the paused flow with this key."""

    key: str
    # How many states it had left behind, so that the answer cannot reach a later gate.
    after: int
    answer: str | None
    text: str | None
    # Why a person allows what made a verdict PARTIAL.
    reason: str | None = None


class CommandLine(NamedTuple):
    """The way back to the program above us, for a `run:` line that names no registered step."""

    run: Callable[[list[str], Workspace, FlowCall], StepResult]
    # Whether these words begin with one of its commands. It raises for a subcommand that there is not.
    knows: Callable[[list[str]], bool]


@dataclass(frozen=True)
class FlowCall:
    """With no `key`, the caller is not a flow."""

    command_line: CommandLine | None = None
    # Names this place in the run, so that a flow started from here is found again when the run is continued.
    key: str = ""
    flags: FlowFlags = field(default_factory=FlowFlags)
    reply: Reply | None = None
    # Failed flows go back to the state that failed.
    retry: bool = False
    # The reason of a reply, for the one state that follows its gate.
    allowed: str | None = None
    # A worktree first takes in its base's new commits.
    catches_up: bool = False

    def at(self, key: str) -> FlowCall:
        return replace(self, key=key, allowed=None)

    def below(self, part: str) -> FlowCall:
        return self.at(f"{self.key}/{part}")
