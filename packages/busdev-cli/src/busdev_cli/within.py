"""What a command that a flow started knows of that flow."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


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
    # Failed flows go back to the state that failed.
    retry: bool = False
    exhausted: set[str] = field(default_factory=set)
    # The keys of the flows that have paused.
    paused: set[str] = field(default_factory=set)
    # Why no agent can work for now. A flow then stays where it is, and does not fail.
    outage: str | None = None

    def paused_below(self, key: str) -> bool:
        return any(paused.startswith(key) for paused in list(self.paused))


@dataclass
class Claim:
    """Which uncommitted files a flow changed, and which the user did. A flow commits only its own."""

    # Every uncommitted path, and a digest of it at the last look.
    seen: dict[str, str] = field(default_factory=dict)
    ours: set[str] = field(default_factory=set)
    theirs: set[str] = field(default_factory=set)
    # New files that `stage` has already judged.
    tidied: set[str] = field(default_factory=set)
    # Whether a person lets the files that both changed be committed.
    consent: bool = False
    # A commit stopped for want of that consent.
    asked: bool = False

    def observe(self, now: dict[str, str], *, ours: bool) -> set[str]:
        """Credit what changed since the last look to the flow or to the user, and give those paths."""
        changed = {path for path, digest in now.items() if self.seen.get(path) != digest}
        self.ours &= now.keys()
        self.theirs &= now.keys()
        (self.ours if ours else self.theirs).update(changed)
        self.seen = now
        return changed

    @property
    def mixed(self) -> list[str]:
        """What cannot be committed without the user's work: a file of both, or the gitlink above one of ours."""
        return sorted(p for p in self.theirs if p in self.ours or any(own.startswith(f"{p}/") for own in self.ours))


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
