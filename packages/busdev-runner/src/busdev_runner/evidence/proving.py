"""Finds the tests that pass with a change and fail, twice, without it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from busdev_runner.checks.on_commit import OnCommit
from busdev_runner.checks.result import CheckResult
from busdev_runner.evidence.trials import Trials
from busdev_runner.ledger.reported_tests import keep_output, kept_output
from busdev_runner.text import listed
from busdev_toolchains.reports import Case, lacks_a_name
from busdev_toolchains.syntax import mutants

UNNEEDED = "no test fails without the change, so nothing shows that it was needed"


class Proof(NamedTuple):
    tests: tuple[str, ...]
    summary: str


def find_proof(trials: Trials, commands: Sequence[str]) -> Proof:
    summary = UNNEEDED
    for command in commands:
        for candidates in _candidates(trials, command):
            proof = _proof_among(trials, command, candidates)
            if proof.tests:
                return proof
            summary = proof.summary if summary == UNNEEDED else summary
    return Proof((), summary)


def _candidates(trials: Trials, command: str) -> Iterator[list[Case]]:
    """The new, fixed and edited tests. Then, if the exam has changed where no test is named, the others."""
    flaky = trials.clean.results.flaky_tests()
    passing = [case for case in trials.now[command].passing.values() if case.id not in flaky]
    passed_before = trials.before[command].passing if command in trials.before else {}
    paths = set(trials.exam.paths)
    likely = [case for case in passing if case.id not in passed_before or case.file in paths]
    if likely:
        yield likely
    fixtures = paths.difference(trials.exam.setup, (case.file for case in trials.now[command].cases.values()))
    rest = [case for case in passing if case.id in passed_before and case.file not in paths]
    if rest and any(path in trials.new for path in fixtures):
        yield rest


def _proof_among(trials: Trials, command: str, candidates: list[Case]) -> Proof:
    with trials.on("start", trials.exam.on_old_code(trials.exam.paths)) as there:
        first = there.repeat(command, candidates, "proof")
        if failed := _ran_and_failed(first, candidates):
            again = there.repeat(command, failed, "proof again").failing
            with trials.on("change", {}) as with_change:
                alone = _passing_alone(with_change, command, failed)
            if proving := [case.id for case in failed if case.id in again and case.id in alone]:
                _keep_failures(trials, [again[test] for test in proving])
                return Proof(tuple(proving), f"{listed(proving, 3)} fails without the change")
    if first.exit_code is None:
        return Proof((), f"the tests could not be run without the change ({first.problem})")
    unloaded = [case for case in candidates if case.id not in first.cases or _lacked_a_name(first, case)]
    # An old test that merely shares a file or a package with the new one says nothing of the new one.
    before = trials.before[command].cases if command in trials.before else _cases_before(trials)
    passed = {test for test, case in before.items() if case.outcome == "passed"}
    own = [case for case in unloaded if case.id not in passed or trials.exam.touches(case.file, case.id)]
    return _by_mutants(trials, command, own) if own else Proof((), UNNEEDED)


def _keep_failures(trials: Trials, failures: list[Case]) -> None:
    """A revision is also weighed by itself, which must not lose those of the whole change."""
    if run := trials.clean.workspace.outer:
        messages = {case.id: case.message for case in failures}
        keep_output(run.folder, "proving", kept_output(run.folder, "proving") | messages)


def _ran_and_failed(result: CheckResult, tests: list[Case]) -> list[Case]:
    return [case for case in tests if case.id in result.failing and not _lacked_a_name(result, case)]


def _lacked_a_name(result: CheckResult, case: Case) -> bool:
    return case.id in result.failing and lacks_a_name(result.failing[case.id])


def _passing_alone(with_change: OnCommit, command: str, tests: list[Case]) -> dict[str, Case]:
    """A test that needs the others beside it fails on any tree. The gate has often run just these already."""
    return with_change.repeat(command, tests, "own").passing


def _cases_before(trials: Trials) -> dict[str, Case]:
    return {test: case for result in trials.before.values() for test, case in result.cases.items()}


def _by_mutants(trials: Trials, command: str, tests: list[Case]) -> Proof:
    """A test that only fails to load on the old code has to notice a fault in the new lines."""
    found = mutants(trials.old, trials.new, trials.exam.code)
    with trials.on("change", {}) as there:
        for number, mutant in enumerate(found, 1):
            edit = (mutant.path, mutant.content)
            with trials.clean.workspace.phase(f"mutant {number} of {len(found)}"):
                noticing = _ran_and_failed(there.repeat(command, tests, "mutant", edit), tests)
            if noticing and (steady := there.repeat(command, noticing, "mutant again", edit).failing):
                passing = _passing_alone(there, command, noticing)
                if proving := [case.id for case in noticing if case.id in steady and case.id in passing]:
                    _keep_failures(trials, [steady[test] for test in proving])
                    place = f"{mutant.path}:{mutant.line}"
                    return Proof(
                        tuple(proving), f"{listed(proving, 3)} needs the change, and notices a fault in {place}"
                    )
    why = "notice no fault that is put in the new lines" if found else "the change has no new line to put a fault in"
    return Proof((), f"without the change its tests only fail to load, and {why}")
