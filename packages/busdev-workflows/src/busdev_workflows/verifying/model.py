"""What `verify` has found. The names of the fields are the keys of its JSON."""

from __future__ import annotations

from typing import Any, Literal

from msgspec import Struct


class FailingTest(Struct, frozen=True):
    id: str
    file: str
    message: str


class Check(Struct, frozen=True):
    command: str
    # Why it failed. None if nothing fails that passed before.
    problem: str | None
    # Such as "879 passed, 17 known failures, none new".
    tally: str
    failing_tests: tuple[FailingTest, ...]
    # What a person needs to put a failure right.
    report: str


class UnnoticedFault(Struct, frozen=True):
    file: str
    line: int
    fault: str


class Verification(Struct, frozen=True):
    verdict: Literal["PASS", "PARTIAL", "FAIL", "EMPTY"]
    why: str
    # What was compared with what, in words and as commits. `uncommitted` files count on top of `head`.
    compared: str
    start: str
    head: str
    uncommitted: bool
    # The module's folder in the repository. Other paths start there.
    folder: str
    run: int | None = None
    checks: tuple[Check, ...] = ()
    known_failures: tuple[str, ...] = ()
    evidence: Literal["proven", "checked"] | None = None
    evidence_summary: str = ""
    proving_tests: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    findings: tuple[dict[str, Any], ...] = ()
    # None if no mutant was asked for.
    mutants_run: int | None = None
    unnoticed: tuple[UnnoticedFault, ...] = ()
    cost_usd: float | None = None

    @property
    def exit_code(self) -> int:
        return {"FAIL": 1, "PARTIAL": 3}.get(self.verdict, 0)
