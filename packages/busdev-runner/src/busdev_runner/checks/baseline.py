"""The result of a check on the commit at which a change starts."""

from __future__ import annotations

from dataclasses import replace

import busdev_gitops as gitops
from busdev_runner.checks.comparing import against
from busdev_runner.checks.on_commit import CleanChecks
from busdev_runner.checks.result import CheckResult
from busdev_runner.checks.running import check_commands
from busdev_runner.text import listed


def baseline_of(clean: CleanChecks, commit: str, command: str) -> CheckResult:
    """Only what fails twice counts as failing, since a known failure would excuse a real one."""
    kept = clean.kept(commit, command)
    if kept and (kept.is_own or kept.result.is_explained or not kept.result.problem):
        first = kept.result
    else:
        with clean.on(commit) as there:
            first = there.result(command)
    if not first.exit_code:
        return first
    # In a new checkout, or what the first try left behind could make the second pass.
    with clean.on(commit) as there:
        if first.is_explained:
            again = there.repeat(command, list(first.failing.values()), "baseline")
            if first.failing.keys() <= again.failing.keys():
                return first
        # A test may fail only beside the others.
        second = there.repeat(command, None, "baseline")
    if second.exit_code is None or (second.problem and second.failing.keys() == first.failing.keys()):
        return first
    if kept and not kept.is_own:  # The first is old, so the cause may have been put right.
        clean.put(commit, second)
        return second
    return _less_flaky(clean, commit, first, second)


def excused(clean: CleanChecks, result: CheckResult, start: str | None) -> CheckResult:
    """A result from anywhere, less what fails at the commit `start` too."""
    if start is None or not (result.exit_code or result.failing):
        return result
    if result.command not in check_commands(clean.workspace):
        return result
    baseline = baseline_of(clean, start, result.command)
    judged = against(result, _with_unreached(clean, start, baseline, result))
    if judged.problem and _is_out_of_date(clean, start, judged):
        with clean.on(start) as there:
            clean.put(start, there.repeat(result.command, None, "baseline"))
        return against(result, baseline_of(clean, start, result.command))
    return judged


def why_unjudged(clean: CleanChecks, result: CheckResult, start: str) -> str | None:
    """Why a check can tell nothing of a change: it runs no test with it, and none at the commit `start` either."""
    if not ((result.problem or result.known) and result.why_blind):
        return None
    kept = clean.kept(start, result.command)
    before = kept.result if kept else baseline_of(clean, start, result.command)
    return result.why_blind if before.why_blind else None


def _is_out_of_date(clean: CleanChecks, start: str, result: CheckResult) -> bool:
    """Whether what passed at the start for an earlier command fails there now, as when a service has gone down."""
    kept = clean.kept(start, result.command)
    if kept is None or kept.is_own:
        return False
    passed = [case for case in result.regressions if case.id in kept.result.passing]
    if result.is_explained and not passed:
        return False
    with clean.on(start) as there:
        again = there.repeat(result.command, passed or None, "baseline")
    return any(case.id in again.failing for case in passed) if passed else bool(again.exit_code)


def _with_unreached(clean: CleanChecks, start: str, baseline: CheckResult, result: CheckResult) -> CheckResult:
    """A script that stopped at its first failure may never have reached an old test that fails too."""
    if not (baseline.tests and baseline.exit_code):
        return baseline
    files = gitops.CommitFiles(clean.workspace.repo, start, clean.workspace.scope)
    reached = {case.file for case in baseline.tests.cases}
    unreached = [case for case in result.failing.values() if case.file in files and case.file not in reached]
    if not unreached:
        return baseline
    with clean.on(start) as there:
        failing = there.repeat(result.command, unreached, "unreached").failing
    return replace(baseline, tests=baseline.tests._replace(cases=(*baseline.tests.cases, *failing.values())))


def _less_flaky(clean: CleanChecks, commit: str, first: CheckResult, second: CheckResult) -> CheckResult:
    flaky = sorted(first.failing.keys() ^ second.failing.keys())
    note_flaky(clean, first.command, flaky)
    result = replace(second, is_flaky=not flaky)
    if second.tests:
        cases = (case._replace(outcome="passed") if case.id in flaky else case for case in second.tests.cases)
        result = replace(result, tests=second.tests._replace(cases=tuple(cases)))
        if second.is_explained and not result.failing:
            result = replace(result, exit_code=0, problem=None)
    clean.put(commit, result)
    return result


def note_flaky(clean: CleanChecks, command: str, tests: list[str]) -> None:
    text = f"{listed(tests, 5) or command} is flaky: it failed, then passed"
    clean.workspace.warn_once(text, "it counts as no evidence")
    if tests:
        clean.results.remember_flaky(tests)
