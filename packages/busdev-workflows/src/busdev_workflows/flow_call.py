"""What a flow is given by whoever starts it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from busdev_runner import Run, Workspace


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


@dataclass(frozen=True)
class FlowCall:
    """A place in a run of flows. With no `key`, it is outside any flow."""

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
    # This one flow ends well if its first agent answers and changes nothing.
    may_only_answer: bool = False

    def at(self, key: str) -> FlowCall:
        return replace(self, key=key, allowed=None, may_only_answer=False)

    def below(self, part: str) -> FlowCall:
        return self.at(f"{self.key}/{part}")


@dataclass(frozen=True, eq=False)
class StateRun(Run):
    """The run as the step of a `run` state sees it."""

    place: FlowCall = field(default_factory=FlowCall)


def at_place(workspace: Workspace, place: FlowCall) -> Workspace:
    values: dict[str, Any] = {**vars(workspace.outer), "place": place}
    return replace(workspace, outer=StateRun(**values))


def place_of(workspace: Workspace) -> FlowCall:
    """Where in a flow the workspace's command was called from."""
    return workspace.outer.place if isinstance(workspace.outer, StateRun) else FlowCall()
