"""Runs the tests of findings on a commit, each by itself, with the project's own checks in a clean checkout."""

from __future__ import annotations

import shlex
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from msgspec import structs

import busdev_gitops as gitops
from busdev_runner.checks.on_commit import CleanChecks, OnCommit
from busdev_runner.checks.packages import is_test, with_touched_packages
from busdev_runner.checks.result import CheckResult, described
from busdev_runner.checks.running import check_names, check_timeout
from busdev_runner.errors import Failure, message_of
from busdev_runner.ignored.freezing import frozen
from busdev_runner.review.admitting import refusal
from busdev_runner.review.model import Finding, FindingTest
from busdev_runner.text import listed, one_line
from busdev_runner.workspace import Workspace
from busdev_toolchains.reports import Case, lacks_a_name

MOST_TESTS = 5
_MOST_DESCRIBED = 3
# A test may show that the code never ends. This holds where the checks have no timeout.
_TIMEOUT = "15m"


def try_findings(
    workspace: Workspace, findings: Iterable[Finding], commit: str | None = None, *, start: str | None = None
) -> list[Finding]:
    """The findings, each in the state that its test gives it on `commit`, by default on the working tree.

    One that was confirmed before is "fixed" once its test passes. No file, index or ref is changed.
    In a monorepo, the checks are read from `start`.
    """
    findings = list(findings)
    new = [finding for finding in findings if finding.test and finding.state == "unconfirmed"]
    held = [finding for finding in findings if finding.held_test]
    if not (new or held):
        return findings
    bench = _Bench(
        workspace, gitops.CommitFiles(workspace.repo, commit or frozen(workspace.repo), workspace.scope), start
    )
    contents = {finding.test.path.lower(): finding.test.content for finding in held if finding.test}
    tried = []
    count = 0
    for finding in findings:
        test = finding.test
        if test and finding in held:
            tried.append(_tried_again(bench, finding, test))
        elif test and finding in new:
            why = refusal(workspace, bench.files, test)
            if not why and contents.setdefault(test.path.lower(), test.content) != test.content:
                why = f"another finding's test is {test.path}"
            if not why and count == MOST_TESTS:
                why = f"a review may bring at most {MOST_TESTS} tests"
            count += not why
            refused = structs.replace(finding, test=None, why=one_line(f"its test was not run, since {why}", 400))
            tried.append(refused if why else _tried(bench, finding, test))
        else:
            tried.append(finding)
    return tried


def still_shows(workspace: Workspace, test: FindingTest, edited: bytes, *, start: str | None = None) -> bool:
    """Whether an edited version of a confirmed test fails as it did, on the commit where it was confirmed."""
    files = gitops.CommitFiles(workspace.repo, test.commit, workspace.scope)
    outcome = _Bench(workspace, files, start).run(test.path, edited)
    return outcome.kind == "fails" and set(test.failing) <= {case.id for case in outcome.cases}


def _tried(bench: _Bench, finding: Finding, test: FindingTest) -> Finding:
    bench.workspace.note(f"running the reviewer's test {test.path}")
    outcome = bench.run(test.path, test.content.encode())
    if outcome.kind == "fails":
        return _confirmed(bench, finding, test, outcome.cases)
    state = "not_reproduced" if outcome.kind == "passes" else "unconfirmed"
    return structs.replace(finding, state=state, why=f"its test {test.path} {outcome.why}")


def _tried_again(bench: _Bench, finding: Finding, test: FindingTest) -> Finding:
    """The reviewer's own version decides, whatever has become of the file."""
    outcome = bench.run(test.path, test.content.encode())
    if outcome.kind == "fails":
        return _confirmed(bench, finding, test, outcome.cases)
    # A subtest is named only while it fails.
    passed = {case.id.partition("[")[0] for case in outcome.cases}
    if outcome.kind == "passes" and passed >= {name.partition("[")[0] for name in test.failing}:
        return structs.replace(finding, state="fixed", why=f"{test.path} failed, and passes now")
    why = "no longer runs all that failed" if outcome.kind == "passes" else f"failed before, and now {outcome.why}"
    return structs.replace(finding, state="confirmed", why=f"its test {test.path} {why}")


def _confirmed(bench: _Bench, finding: Finding, test: FindingTest, failing: tuple[Case, ...]) -> Finding:
    ids = tuple(case.id for case in failing)
    output = "\n".join(map(described, failing[:_MOST_DESCRIBED]))
    test = structs.replace(test, commit=bench.files.commit, failing=ids, output=output)
    return structs.replace(finding, state="confirmed", test=test, why=one_line(f"{listed(ids, 3)} fails", 400))


class _Outcome(NamedTuple):
    kind: Literal["fails", "passes", "unknown"]
    # What follows the test's name in a sentence.
    why: str
    # Those that fail, or that pass.
    cases: tuple[Case, ...] = ()


@dataclass(frozen=True)
class _Bench:
    workspace: Workspace
    files: gitops.CommitFiles
    start: str | None

    def run(self, path: str, content: bytes) -> _Outcome:
        try:
            return self._run(path, self.files.replacing({path: content}, self.files))
        except (gitops.GitError, Failure) as error:
            self.workspace.cancel.check()
            return _Outcome("unknown", f"could not be run: {one_line(message_of(error))}")

    def _run(self, path: str, commit: str) -> _Outcome:
        workspace = with_touched_packages(self.workspace, self.start or self.files.commit, commit)
        clean = CleanChecks(workspace)
        why = "could not be run: no check reports its tests"
        with clean.on(commit) as unbounded:
            there = _bounded(unbounded)
            for command in map(shlex.quote, filter(is_test, check_names(workspace))):
                result = there.result(command)
                if result.exit_code is None:
                    return _Outcome("unknown", f"could not be run: {one_line(str(result.problem))}")
                if own := self._own_cases(clean, result, path):
                    return _outcome_of(there, result, own)
                if result.tests:
                    why = "is not collected by the checks"
        return _Outcome("unknown", why)

    def _own_cases(self, clean: CleanChecks, result: CheckResult, path: str) -> list[Case]:
        """Where a runner does not name a test's file, those that the file has added."""
        if named := [case for case in result.cases.values() if case.file == path]:
            return named
        unplaced = [case for case in result.cases.values() if case.file not in self.files]
        if not unplaced:
            return []
        with clean.on(self.files.replacing({path: None} if path in self.files else {}, self.files)) as without:
            before = without.result(result.command)
        return [case for case in unplaced if case.id not in before.cases] if before.tests else []


def _bounded(there: OnCommit) -> OnCommit:
    if check_timeout(there.clean.workspace):
        return there
    return replace(there, checkout=lambda: there.checkout().with_options(timeout=_TIMEOUT))


def _outcome_of(there: OnCommit, result: CheckResult, own: list[Case]) -> _Outcome:
    broken = [case for case in own if lacks_a_name(case)]
    if failed := [case for case in own if case.outcome == "failed" and case not in broken]:
        again = there.repeat(result.command, failed, "finding").failing
        steady = tuple(case for case in failed if case.id in again)
        return _Outcome("fails", "fails", steady) if steady else _Outcome("unknown", "failed, and then passed")
    if broken:
        last_line = broken[0].message.strip().rpartition("\n")[2]
        return _Outcome("unknown", f"does not load: {one_line(last_line)}".removesuffix(": "))
    if any(case.outcome == "skipped" for case in own):
        return _Outcome("unknown", "is skipped")
    if result.tests and result.tests.flaw:
        return _Outcome("unknown", f"could not be run: {one_line(result.tests.flaw)}")
    return _Outcome("passes", "passes", tuple(own))
