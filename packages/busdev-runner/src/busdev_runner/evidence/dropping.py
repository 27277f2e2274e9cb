"""Finds the tests that a change has dropped, or has made pass by changing only the exam."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from busdev_runner.checks.result import CheckResult
from busdev_runner.evidence.trials import Trials
from busdev_runner.text import listed
from busdev_toolchains.reports import Case


def doubts_by_name(trials: Trials) -> dict[str, str]:
    """What only a person may allow, under keys that change with what was done."""
    return dict(doubt for command in trials.before for doubt in (*_dropped(trials, command), *_eased(trials, command)))


def newly_skipped(trials: Trials) -> dict[str, str]:
    """The new tests that were skipped, each with its file. One that the code itself generates is not the change's."""
    paths = set(trials.exam.paths)
    known = {test for result in trials.before.values() for test in result.cases}
    cases = (case for result in trials.now.values() for case in result.cases.values())
    skipped = (case for case in cases if case.outcome == "skipped" and case.id not in known and case.file in paths)
    # A file or a test that was only moved keeps its skips.
    old_names = {_name(test) for test in known}
    return {case.id: case.file for case in skipped if _name(case.id) not in old_names}


def _name(test: str) -> str:
    return test.partition("[")[0].rpartition("::")[2]


def _dropped(trials: Trials, command: str) -> Iterator[tuple[str, str]]:
    """A test that is skipped or gone is harmless only if its old version passes on the new code."""
    now = trials.now[command].cases
    ran = (case for case in trials.before[command].cases.values() if case.outcome in ("passed", "failed"))
    dropped = [case for case in ran if case.id not in now or now[case.id].outcome == "skipped"]
    dropped = _less_respelled(trials, command, dropped)
    if not dropped:
        return
    with trials.on("change", trials.exam.on_new_code(trials.exam.paths)) as there:
        result = there.repeat(command, dropped, "dropped")
    passing = result.passing
    lost = [case for case in dropped if case.id not in passing and not _was_moved(trials, command, case)]
    # A doctest cannot be run apart from its code, so one that has got another name is known only by the count.
    fewer = _count(trials.before[command], _file_of) - _count(trials.now[command], _file_of)
    lost = [case for case in lost if not case.inline or result.failing or case.file in fewer]
    if lost:
        fails = result.failing
        why = "fails on the new code" if fails else "cannot be run on the new code"
        yield _key(lost), f"the change dropped {listed((case.id for case in lost), 5)}, whose old version {why}"


def _less_respelled(trials: Trials, command: str, dropped: list[Case]) -> list[Case]:
    """The parameters in an id may differ from run to run, and a subtest is named only while it fails."""
    paths = set(trials.exam.paths)
    passing = trials.now[command].passing
    fewer = _count(trials.before[command], _function_of) - _count(trials.now[command], _function_of)

    def is_respelled(case: Case) -> bool:
        function = _function_of(case)
        is_subtest = case.outcome == "failed" and function in passing
        return function != case.id and (is_subtest or (case.file not in paths and function not in fewer))

    return [case for case in dropped if not is_respelled(case)]


def _count(result: CheckResult, key: Callable[[Case], str]) -> Counter[str]:
    return Counter(key(case) for case in result.cases.values() if case.outcome in ("passed", "failed"))


def _function_of(case: Case) -> str:
    return case.id.partition("[")[0]


def _file_of(case: Case) -> str:
    return case.file


def _was_moved(trials: Trials, command: str, case: Case) -> bool:
    """Whether the change has moved a file as it was, with the test in it, as when a module gets another name."""
    if case.file in trials.new or case.file not in trials.old:
        return False
    name = case.id.rpartition("::")[2]
    twins = (one for one in trials.now[command].passing.values() if one.id.rpartition("::")[2] == name)
    return any(one.file in trials.new and trials.new[one.file] == trials.old[case.file] for one in twins)


def _eased(trials: Trials, command: str) -> Iterator[tuple[str, str]]:
    """A test that failed at the start, and that passes on the old code once it is edited."""
    exam = trials.exam
    passing = trials.now[command].passing
    fixed = [passing[test] for test in trials.before[command].failing if test in passing]
    if not (fixed and (exam.edited or exam.setup)):
        return
    with trials.on("start", exam.on_old_code(exam.paths)) as there:
        easy = there.repeat(command, fixed, "eased").passing
    if eased := [case for case in fixed if case.id in easy]:
        names = listed((case.id for case in eased), 5)
        edits = [exam.new.get(path, b"") for path in (*exam.edited, *exam.setup)]
        yield (
            _key(eased, *edits),
            f"{names} passes only because the exam changed: {listed([*exam.edited, *exam.setup])}",
        )


def _key(cases: Sequence[Case], *contents: bytes) -> str:
    return hashlib.sha256(
        b"\0".join([*sorted(case.id.encode(errors="replace") for case in cases), *contents])
    ).hexdigest()
