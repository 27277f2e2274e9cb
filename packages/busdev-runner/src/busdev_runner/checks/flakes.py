"""Repeats tests, to tell a regression from a test that fails now and then."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import busdev_gitops as gitops
import busdev_tasks as tasks
from busdev_runner.checks.baseline import baseline_of, excused, note_flaky
from busdev_runner.checks.on_commit import CleanChecks, OnCommit
from busdev_runner.checks.result import CheckResult
from busdev_runner.text import listed
from busdev_toolchains.reports import Case

_WITH_THE_CHANGE = 2
# More, since a flake that never shows here is blamed on the change.
_AT_THE_START = 6


@dataclass(frozen=True)
class Repeats:
    clean: CleanChecks
    commit: str
    start: str | None
    command: str

    def after_pass(self, there: OnCommit, result: CheckResult) -> CheckResult:
        """The change's own tests run once more, since one pass may be luck."""
        kept = self.clean.kept(self.start, self.command) if self.start and result.tests else None
        if kept is None or kept.result.tests is None:
            return result
        passed_before = kept.result.passing
        own = [case for case in result.passing.values() if case.id not in passed_before]
        if not own or not (failed := _among(there.repeat(self.command, own, "own"), own)):
            return result
        with self.clean.on(self.commit) as fresh:
            is_flaky = not _among(fresh.repeat(self.command, failed, "own again"), failed)
            # One that fails twice alone may only need the others beside it.
            if is_flaky or _among(fresh.repeat(self.command, None, "own again"), failed):
                return self._as_regression(result, failed, "the change's own test is flaky")
        return result

    def after_failure(self, result: CheckResult) -> CheckResult:
        """A failure stands unless the whole check passes at another try, and the flake is not the change's doing."""
        if result.exit_code is None:
            return result
        suspects = result.regressions if result.is_explained else []
        # In a new checkout, or what the first try left behind could make the second pass.
        with self.clean.on(self.commit) as fresh:
            if suspects and self._keep_failing(fresh, suspects):
                return result
            if own := self._own(suspects):
                return self._as_regression(result, own, "the change's own test is flaky")
            whole = fresh.repeat(self.command, None, "again")
            second = self._excused(whole)
            if second.problem:
                return result
            if self.start and self._fails_now_and_then(fresh, suspects, _WITH_THE_CHANGE):
                with self.clean.on(self.start) as before:
                    if not (self._is_remembered(suspects) or self._fails_now_and_then(before, suspects, _AT_THE_START)):
                        return self._as_regression(result, suspects, "it is flaky only with the change")
        note_flaky(self.clean, self.command, [case.id for case in suspects])
        self.clean.put(self.commit, replace(whole, is_flaky=not suspects))
        return second

    def _keep_failing(self, fresh: OnCommit, suspects: Sequence[Case]) -> bool:
        """A test that is remembered as flaky gets more tries."""
        left = suspects
        for attempt in range(1 + _WITH_THE_CHANGE * self._is_remembered(suspects)):
            passing = fresh.repeat(self.command, left, f"again {attempt}").passing
            if not (left := [case for case in left if case.id not in passing]):
                return False
        return True

    def _own(self, suspects: Sequence[Case]) -> list[Case]:
        """Those that are new, or that the change has edited."""
        if not (self.start and suspects):
            return []
        workspace = self.clean.workspace
        before = baseline_of(self.clean, self.start, self.command).cases
        old, new = (gitops.CommitFiles(workspace.repo, commit, workspace.scope) for commit in (self.start, self.commit))
        exam = tasks.Exam(old, new)
        return [case for case in suspects if case.id not in before or exam.touches(case.file, case.id)]

    def _fails_now_and_then(self, there: OnCommit, suspects: Sequence[Case], times: int) -> bool:
        for attempt in range(times):
            result = there.repeat(self.command, suspects or None, f"flake {attempt}")
            if _among(result, suspects) if suspects else self._excused(result).problem:
                return True
        return False

    def _is_remembered(self, suspects: Sequence[Case]) -> bool:
        if suspects:
            return {case.id for case in suspects} <= self.clean.results.flaky_tests().keys()
        kept = self.clean.kept(self.start, self.command) if self.start else None
        return kept is not None and kept.result.is_flaky

    def _excused(self, result: CheckResult) -> CheckResult:
        return excused(self.clean, result, self.start)

    def _as_regression(self, result: CheckResult, failed: Sequence[Case], why: str) -> CheckResult:
        problem = f"{why}: {listed((case.id for case in failed), 3)}" if failed else why
        if result.tests:
            by_id = {case.id: case for case in failed}
            cases = tuple(by_id.get(case.id, case) for case in result.tests.cases)
            result = replace(result, tests=result.tests._replace(cases=cases))
        return replace(result, exit_code=result.exit_code or 1, problem=problem)


def _among(result: CheckResult, cases: Sequence[Case]) -> list[Case]:
    """Those of these tests that failed."""
    failing = result.failing
    return [failing[case.id] for case in cases if case.id in failing]
