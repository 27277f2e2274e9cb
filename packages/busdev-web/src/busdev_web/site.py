"""What every request is served from."""

from __future__ import annotations

import threading
from dataclasses import dataclass, field

from busdev_runner import UsageError, Workspace
from busdev_runner.ledger import Ledger


@dataclass(frozen=True)
class Site:
    opened: Workspace
    # The command that starts bus-dev.
    program: tuple[str, ...]
    # The path that every address starts with. It holds the token, and ends in a slash.
    base: str
    closing: threading.Event = field(default_factory=threading.Event)

    def workspace(self) -> Workspace:
        """With the settings as they are now."""
        return self.opened.with_settings(None)

    def theme(self) -> str:
        """An empty one follows the system. A browser would forget the choice with each new port."""
        stored = self.ledger.fact("page", "theme")
        return str(stored["theme"]) if stored and stored["version"] == 1 else ""

    def choose_theme(self, theme: str) -> None:
        if theme not in ("light", "dark"):
            raise UsageError("the theme has to be light or dark")
        self.ledger.remember("page", "theme", {"version": 1, "theme": theme})

    @property
    def ledger(self) -> Ledger:
        return Ledger.of(self.opened.repo)
