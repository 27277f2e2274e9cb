"""Where each flow of a run stands, read without the engine, which is slow to load."""

from __future__ import annotations

from typing import Any, NamedTuple

from msgspec import convert

from busdev_runner.ledger import Ledger
from busdev_runner.review import Finding

_SUCCESSES, _FAILURES = ("done", "handoff", "skipped"), ("failed", "cancelled")


class FlowSummary(NamedTuple):
    key: str
    state: str
    # "gate", "inline", "question" or "blocked", and the question or the reason.
    waiting: tuple[str, str] | None
    # The output of the failure that led to this state.
    failure: str | None
    # The state that a revision goes back to, and the review that ended it.
    maker: str | None
    failed_review: str | None
    findings: tuple[Finding, ...] = ()
    # The end of its last agent's report.
    said: str = ""

    @property
    def succeeded(self) -> bool:
        return self.state in _SUCCESSES

    @property
    def ended(self) -> bool:
        return self.succeeded or self.state in _FAILURES


def flow_summaries(ledger: Ledger, key: str) -> list[FlowSummary]:
    """The flows at and below a place in a run, the outer ones first."""
    own = ledger.facts_among("checkpoint", [key]) if "/" in key else {}
    return [_summary(data) for _, data in sorted((own | ledger.facts("checkpoint", f"{key}/")).items())]


def _summary(data: dict[str, Any]) -> FlowSummary:
    point, failure = data["point"], data["point"]["failure"]
    if "maker" not in data:  # An older checkpoint does not say.
        import busdev_flow as engine

        loaded = engine.Checkpoint.model_validate(point)
        data = {**data, "maker": engine.maker_of(loaded), "failed_review": engine.failed_review(loaded)}
    waiting = data["waiting"] and tuple(data["waiting"])
    findings = convert(data.get("findings", ()), tuple[Finding, ...])
    return FlowSummary(
        data["key"],
        point["state"],
        waiting,
        failure and failure[1],
        data["maker"],
        data["failed_review"],
        findings,
        data.get("said", ""),
    )
