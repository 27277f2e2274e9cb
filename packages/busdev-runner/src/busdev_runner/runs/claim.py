"""Whose the uncommitted files are while a flow runs."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import PurePosixPath


@dataclass
class Claim:
    """Which uncommitted files a flow changed, and which the user did. A flow commits only its own."""

    # Every uncommitted path, and a digest of it at the last look.
    seen: dict[str, str] = field(default_factory=dict)
    ours: set[str] = field(default_factory=set)
    theirs: set[str] = field(default_factory=set)
    # Those of the user's that may be part of the work, so that a commit must ask.
    unsure: set[str] = field(default_factory=set)
    # What git ignored when the flow began. It stays the user's if an agent changes the rules.
    ignored: set[str] = field(default_factory=set)
    # New files that `stage` has already judged.
    tidied: set[str] = field(default_factory=set)
    # An agent of the flow ran as a subprocess.
    dispatched: bool = False
    # What its agents wrote that no commit would hold, and when the present one began, in nanoseconds.
    hidden: set[str] = field(default_factory=set)
    agent_since: int = 0

    def observe(self, now: dict[str, str], *, ours: bool) -> set[str]:
        """Credit what changed since the last look to the flow or to the user, and give those paths."""
        changed = {path for path, digest in now.items() if self.seen.get(path) != digest}
        revealed = {path for path in changed - self.seen.keys() if self._was_ignored(path)}
        (self.ours if ours else self.theirs).update(changed - revealed)
        self.theirs |= revealed
        for paths in (self.ours, self.theirs, self.unsure):
            paths.intersection_update(now)
        self.seen = now
        return changed - revealed

    def concede(self, digests: dict[str, str]) -> None:
        """Credit these changes to the user, as ones that the work may need."""
        self.seen = {**self.seen, **digests}
        self.theirs.update(digests)
        self.unsure.update(digests)

    def _was_ignored(self, path: str) -> bool:
        return not self.ignored.isdisjoint([path, *(f"{folder}/" for folder in PurePosixPath(path).parents)])

    def follow(self, inner: Claim) -> None:
        """Take over from an inner flow, which has seen better who changed what."""
        self.seen, self.theirs, self.unsure = inner.seen, set(inner.theirs), set(inner.unsure)
        self.hidden |= inner.hidden
        self.ours = (self.ours | inner.ours) & inner.seen.keys()

    @property
    def foreign(self) -> list[str]:
        """The user's files that have nothing to do with the flow's work."""
        return sorted(self.theirs - self.unsure - self.ours)

    @property
    def mixed(self) -> list[str]:
        """What cannot be committed without the user's work.

        That is a file of both, the gitlink above one of ours, or one in a folder whose place a file of ours has taken.
        """
        folders = {str(folder) for own in self.ours for folder in PurePosixPath(own).parents}
        files = {own for own in self.ours if not self.seen.get(own, "").startswith(("gone", "gitlink:"))}
        return sorted(
            path
            for path in self.theirs
            if path in self.ours or path in folders or not files.isdisjoint(map(str, PurePosixPath(path).parents))
        )
