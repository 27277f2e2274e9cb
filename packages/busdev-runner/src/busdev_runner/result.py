"""What came of a step, a flow or a command."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from busdev_runner.errors import (
    PAUSED,
    Cancelled,
    CommitRefused,
    Failure,
    NeedsConsent,
    Outage,
    Paused,
    exit_code,
    message_of,
)

Status = Literal["ok", "failed", "paused", "cancelled", "outage"]


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    # What to say in its place if it has no row.
    empty: str


@dataclass(frozen=True)
class StepResult:
    """An "outage" means that no work could be done for now, as when a quota or the budget is spent."""

    status: Status = "ok"
    # Its result in words, such as an agent's answer, and as data for JSON.
    text: str = ""
    data: object = None
    # Why it is not ok, and what to do about that.
    error: str = ""
    hint: str | None = None
    # The exit code of a command that ends so, where that is not the usual one for the status.
    code: int | None = None
    # Its name, and the end of all that it printed, where a later step is told of its failure.
    step: str = ""
    output: str = ""
    # The files that it left changed, and those that were put back or set aside.
    changed: tuple[str, ...] = ()
    put_back: tuple[str, ...] = ()
    cost_usd: float | None = None
    # It waits for consent to commit the user's own edits.
    needs_consent: bool = False
    # A Git hook refused its commit, which an agent may be able to put right.
    refused: bool = False
    # Its error has been sent as an event.
    reported: bool = False
    # What the command line draws after the text.
    table: Table | None = None

    @property
    def ok(self) -> bool:
        return self.status == "ok"

    @property
    def exit_code(self) -> int:
        return self.code if self.code is not None else {"ok": 0, "paused": PAUSED}.get(self.status, 1)

    @classmethod
    def of_error(cls, error: Exception) -> StepResult:
        """The result for an error that a user or an agent can cause. A bug of ours is raised again."""
        if (code := exit_code(error)) is None:
            raise error
        return cls(
            status_of(error),
            error=message_of(error),
            hint=getattr(error, "hint", None),
            code=code,
            needs_consent=isinstance(error, NeedsConsent),
            refused=isinstance(error, CommitRefused),
        )


def status_of(error: BaseException) -> Status:
    if isinstance(error, Paused):
        return "paused"
    if isinstance(error, Cancelled):
        return "cancelled"
    if isinstance(error, Failure):
        return "outage" if isinstance(error, Outage) else "failed"
    from busdev_agentbridge import NoRuntime

    return "outage" if isinstance(error, NoRuntime) else "failed"
