"""What came of one check, and how it is told to a person or an agent."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from busdev_runner.errors import Cause
from busdev_runner.text import listed, one_line, plural

if TYPE_CHECKING:
    from busdev_toolchains.reports import Case, Report

_MOST_DESCRIBED = 10
_MESSAGE_LIMIT = 600
_MISSING = re.compile(r"(?m): (command )?not found$|: No module named \S+$")


@dataclass(frozen=True)
class CheckResult:
    command: str
    # None if it did not run to its end.
    exit_code: int | None
    # Why it failed, in a few words. None if it passed, or if all that fails is in `known`.
    problem: str | None
    # The end of its output.
    output: str
    # What a failed one was refused: by the sandbox, or a withheld variable that its output names.
    causes: tuple[Cause, ...] = ()
    # None if no test runner reported.
    tests: Report | None = None
    # All that a failed one printed, with paths from its folder. None if that is not known.
    whole_output: str | None = None
    # What failed before the change too: the ids of tests, or the command itself.
    known: tuple[str, ...] = ()
    # It has both failed and passed on this tree, and has no report to say which test did.
    is_flaky: bool = False

    @cached_property
    def cases(self) -> dict[str, Case]:
        return {case.id: case for case in self.tests.cases} if self.tests else {}

    @cached_property
    def failing(self) -> dict[str, Case]:
        return {case.id: case for case in self.cases.values() if case.outcome in ("failed", "unloaded")}

    @cached_property
    def passing(self) -> dict[str, Case]:
        return {case.id: case for case in self.cases.values() if case.outcome == "passed"}

    @property
    def regressions(self) -> list[Case]:
        known = set(self.known)
        return [case for case in self.failing.values() if case.id not in known]

    @property
    def is_explained(self) -> bool:
        """Whether its report tells why it failed. A shell gives 126 and up for a program that is missing or killed."""
        is_whole = self.tests is not None and not self.tests.flaw
        return is_whole and bool(self.failing) and self.exit_code is not None and self.exit_code < 126

    @property
    def why_blind(self) -> str | None:
        """Why no test can be judged against this result, if none can."""
        if self.exit_code is None:
            return self.problem
        has_run_a_test = any(case.outcome in ("passed", "failed") for case in self.cases.values())
        if self.tests and (self.tests.flaw or (self.failing and not has_run_a_test)):
            return self.tests.flaw or "none of its tests loads"
        if self.tests and self.exit_code and not self.cases:
            return "it ran no test"
        is_missing = self.exit_code in (126, 127) or (self.tests is None and _MISSING.search(self.output))
        return "it cannot start" if is_missing else None

    def tally(self) -> str:
        """Such as "879 passed, 17 known failures, none new"."""
        if not self.tests:
            return "fails as it did before, with nothing new" if self.known else self.problem or "passed"
        known = f", {plural(len(self.known), 'known failure')}, none new" if self.known and not self.problem else ""
        failed = f", {len(self.regressions):,} failed" if self.problem and self.regressions else ""
        return f"{len(self.passing):,} passed{failed}{known}"

    def report(self) -> str:
        """The tests that newly fail, each with its message. Where they do not tell all, the output."""
        regressions = self.regressions if self.problem else []
        parts = [described(case) for case in regressions[:_MOST_DESCRIBED]]
        if rest := regressions[_MOST_DESCRIBED:]:
            parts.append(f"These fail too: {listed(case.id for case in rest)}")
        if not (regressions and self.is_explained):
            parts.append(self.output.rstrip())
        parts += [f"({cause.text}; {cause.hint})" for cause in self.causes if cause.text not in parts[-1]]
        return "\n".join([f"$ {self.command}", *parts, f"({self.problem or 'passed'})"])


def described(case: Case) -> str:
    """A failed test, its message, and how to run it."""
    from busdev_toolchains.reports import command_for

    lines = [f"FAILED {one_line(case.id, 300)}", textwrap.indent(case.message[-_MESSAGE_LIMIT:].strip(), "    ")]
    if command := command_for(case):
        lines.append(f"    To run it: {one_line(command, 400)}")
    return "\n".join(filter(None, lines))


def known_failures_warning(known: Sequence[str]) -> tuple[str, str]:
    text = f"{plural(len(known), 'known failure')}, from before the change: {listed(known, 5)}"
    return text, "no agent is paid for what failed before; you decide whether the change lands in spite of it"
