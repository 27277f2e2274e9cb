"""What a command that a flow started knows of that flow."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from busdev_cli.claim import Claim


@dataclass(frozen=True)
class FlowFlags:
    """The flags of a flow. They hold for the flows that it starts, and when it is continued."""

    auto: bool = False
    approve_taste: bool = False
    approved: tuple[str, ...] = ()
    record: bool = False
    worktree: bool = False
    # By prompt: `implementAgent=codex` is {"implement": "codex"}.
    agents: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Reply:
    """What `flow continue` brings to the paused flow with this key."""

    key: str
    # How many states it had left behind, so that the answer cannot reach a later gate.
    after: int
    answer: str | None
    text: str | None


@dataclass
class Session:
    """What all the flows of a run share in one process."""

    run: int
    # The module from which it was started. Its settings hold in worktrees too.
    origin: Path
    reply: Reply | None = None
    # Those settings, once they are read.
    project: object = None
    # Failed flows go back to the state that failed.
    retry: bool = False
    exhausted: set[str] = field(default_factory=set)
    # The keys of the flows that have paused, and of those that were cancelled.
    paused: set[str] = field(default_factory=set)
    cancelled: set[str] = field(default_factory=set)
    # Why no agent can work for now. A flow then stays where it is, and does not fail.
    outage: str | None = None

    def paused_below(self, key: str) -> bool:
        return any(paused.startswith(key) for paused in list(self.paused))

    def cancelled_below(self, key: str) -> bool:
        return any(cancelled.startswith(key) for cancelled in list(self.cancelled))


@dataclass(frozen=True)
class Within:
    session: Session
    # The module that the flow works in.
    root: Path
    # Names this place in the run, so that a flow started from here is found again when the run is continued.
    key: str
    flags: FlowFlags
    claim: Claim | None = None
    task: str | None = None
