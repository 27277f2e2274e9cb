"""A finding. The names of these classes' fields, and of the states, are the stored format."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

# A "note" never blocked. "disputed" and "fixed" follow "confirmed". A person may overrule any that blocks.
State = Literal["note", "unconfirmed", "not_reproduced", "confirmed", "disputed", "fixed", "overruled"]


class FindingTest(Struct, frozen=True):
    # From the module's folder.
    path: str
    content: str
    # Once it is confirmed: the commit on which it failed, the ids that failed there, and what they said.
    commit: str = ""
    failing: tuple[str, ...] = ()
    output: str = ""


class Finding(Struct, frozen=True):
    text: str
    state: State = "note"
    # From the module's folder. Empty and None where the reviewer named no place.
    file: str = ""
    line: int | None = None
    test: FindingTest | None = None
    # Why it is in this state, where the state alone does not say.
    why: str = ""
    version: Literal[1] = 1

    @property
    def blocking(self) -> bool:
        """Whether it blocks now, whatever the reviewer called it."""
        return self.state in ("unconfirmed", "confirmed", "disputed")

    @property
    def held_test(self) -> FindingTest | None:
        """Its test, if that belongs to the change."""
        return self.test if self.state in ("confirmed", "disputed", "fixed") else None

    def overruled(self, reason: str) -> Finding:
        return replace(self, state="overruled", why=reason)

    def data(self) -> dict[str, Any]:
        """For JSON."""
        return {
            "blocking": self.blocking,
            "file": self.file or None,
            "line": self.line,
            "text": self.text,
            "state": self.state,
            "test": self.test.path if self.test else None,
            "why": self.why or None,
        }

    def __str__(self) -> str:
        label = "" if self.state == "note" else self.state.replace("_", " ")
        if self.blocking:
            label = f"blocking, {label}"
        place = f"{self.file}:{self.line}" if self.file and self.line else self.file
        text = self.text if place in self.text else f"{place}: {self.text}"
        return (f"{label}: {text}" if label else text) + (f" ({self.why})" if self.why else "")


def findings_text(findings: Iterable[Finding]) -> str:
    """A Markdown list, with those that block first."""
    return "\n".join(f"- {finding}" for finding in sorted(findings, key=lambda finding: not finding.blocking))
