"""Does a passing proof prove anything? It does if it fails without the change, and the exam was not made easier."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from busdev_tasks.evidence.exam import Exam, Overlay
from busdev_tasks.evidence.filenames import is_test_file
from busdev_tasks.evidence.skips import added_skips
from busdev_tasks.evidence.testcode import bytes_of, definitions, edits_alone, source_lines
from busdev_tasks.files.markdown import one_line
from busdev_tasks.files.state import digest

# Work that by its nature has no test that fails without it.
EXEMPT_TAGS = ("refactor", "tests")
_LINTER = re.compile(
    r"(?:^|[-_:])(?:\w*lint\w*|fmt|format\w*|style|types?|type-?check|vet|mypy|ruff|clippy)(?:$|[-_:])"
)
# Each costs two runs of the checks.
_MOST_SUSPECTS = 8
_NONSENSE = b")( bus-dev broke this file, to see whether the checks notice\n"

# Runs commands on the start or on the change, with some files replaced, and says whether all passed.
# None if that cannot be told: one could not run, or is known to be flaky.
Trial = Callable[[Literal["start", "change"], Overlay, Sequence[str]], bool | None]


@dataclass(frozen=True)
class Evidence:
    """`level` is "proven" or "checked", and `summary` says why in a sentence."""

    level: Literal["proven", "checked"]
    summary: str
    # What makes a verdict PARTIAL until a person allows it, each under a key that changes with what was done.
    doubts: Mapping[str, str] = field(default_factory=dict)
    # The files in which existing tests or the set-up were changed.
    edited: tuple[str, ...] = ()
    # The lines of test files that skip, as (path, number), each with whether it is harmless.
    skips: Mapping[tuple[str, int], bool] = field(default_factory=dict)
    # The tests that pass with the change and fail without it, where a runner names them.
    proving_tests: tuple[str, ...] = ()
    # False for work that by its nature has no such test, as when it changes no code.
    is_needed: bool = True

    def report(self) -> str:
        """All that a reviewer should be told, in Markdown."""
        lines = [f"{self.level}: {self.summary}", *(f"- {text}" for text in self.doubts.values())]
        if self.edited:
            lines.append(f"- Existing tests or their set-up were edited: {_named(self.edited)}")
        harmless = (f"{path}:{number}" for (path, number), is_harmless in self.skips.items() if is_harmless)
        if places := list(harmless):
            lines.append(f"- A new test skips itself on some machines: {_named(places)}")
        return "\n".join(lines)


@dataclass(frozen=True)
class ByName:
    """What the reports of some commands have shown, test by test."""

    commands: tuple[str, ...]
    proving: tuple[str, ...]
    summary: str
    doubts: Mapping[str, str]
    # The new tests that were skipped, each with its file.
    skipped: Mapping[str, str]


def weigh_evidence(
    exam: Exam,
    checks: Sequence[str],
    proofs: Sequence[str],
    trial: Trial | None,
    *,
    earlier: str = "",
    tags: Sequence[str] = (),
    by_name: ByName | None = None,
) -> Evidence:
    """Judge a change on which the checks and proofs pass. With no proofs, the checks that are tests stand in.

    Without `trial` nothing is run, and only what the files show is found; the level is then the `earlier` one.
    The commands that `by_name` covers were judged test by test already. Of any other, the whole check stands in.
    """
    tests = [command for command in proofs or checks if not is_linter(command)]
    if trial is None and earlier:
        found = Evidence("proven" if earlier == "proven" else "checked", "as was found when the work was done")
    elif trial is None:
        found = Evidence("checked", "the proofs were not run without the change")
    else:
        found = _level(exam, tests, trial, tags, by_name)
        if not (
            found.doubts or (by_name and by_name.doubts)
        ):  # Otherwise every file that could have been weakened is named already.
            guards = _guards(exam, checks, proofs, trial)
            found = replace(found, doubts=dict(_weakened(exam, guards, trial)) or dict(_blinded(exam, guards, trial)))
    skips = {
        (path, number): harmless and found.level == "proven"
        for path in exam.paths
        if path in exam.new and (is_test_file(path) or path.endswith("conftest.py"))
        for number, harmless in _new_skips(exam, path)
    }
    doubts = {**found.doubts, **dict(_emptied(exam))}
    if by_name:
        doubts |= by_name.doubts
        doubts |= _skipped_on_purpose(by_name, skips)
    return replace(found, doubts=doubts, edited=(*exam.edited, *exam.setup), skips=skips)


def needs_no_proof(exam: Exam, tags: Sequence[str]) -> str | None:
    """Why no test has to fail without this change, if that is so."""
    if tag := next((tag for tag in tags if tag.casefold() in EXEMPT_TAGS), None):
        return f"work with the tag {tag} needs no test that fails without it"
    return None if exam.code else "it changes no code, so it needs no test that fails without it"


def _level(exam: Exam, tests: Sequence[str], trial: Trial, tags: Sequence[str], by_name: ByName | None) -> Evidence:
    if by_name and by_name.proving:
        return Evidence("proven", by_name.summary, proving_tests=by_name.proving)
    others = [command for command in tests if not (by_name and command in by_name.commands)]
    exemption = needs_no_proof(exam, tags)
    # With a red start, the exam alone may be what makes it pass.
    if by_name and not others:
        found = Evidence("checked", by_name.summary)
    elif exemption and (not others or trial("start", exam.on_old_code(()), others)):
        found = Evidence("checked", exemption)
    else:
        found = _by_the_table(exam, others, trial)
    if exemption and found.level == "checked" and not found.doubts:
        return Evidence("checked", exemption, is_needed=False)
    return found


def _skipped_on_purpose(by_name: ByName, skips: Mapping[tuple[str, int], bool]) -> dict[str, str]:
    """New tests that were skipped, in a file where no plainly spelled skip accounts for that."""
    spelled = {path for path, _ in skips}
    return {
        test: f"{file or 'the change'} skips a test that is new: {test}"
        for test, file in by_name.skipped.items()
        if file not in spelled
    }


def requiring_proof(evidence: Evidence, tags: Sequence[str]) -> Evidence:
    """The evidence under `prove: require`, for work that had these tags before it was begun."""
    if evidence.level == "proven" or any(tag.casefold() in EXEMPT_TAGS for tag in tags):
        return evidence
    text = "it is only checked, and `prove` is `require`" + f": {evidence.summary}" * evidence.is_needed
    return replace(evidence, doubts={**evidence.doubts, "not proven": text})


def is_linter(command: str) -> bool:
    """Whether a command's script is named as a linter. One fails on a new test for many reasons."""
    name = command.split(maxsplit=1)[0].strip("'\"") if command.strip() else ""
    # In `test--packages_types`, the second part is the folder of a package.
    return bool(_LINTER.search(name.partition("--")[0]))


def _by_the_table(exam: Exam, tests: Sequence[str], trial: Trial) -> Evidence:
    if not tests:
        return Evidence("checked", "no proof is a test, so nothing shows that the change was needed")
    start, alone = exam.on_old_code(()), exam.on_old_code(exam.paths)
    unknown = Evidence("checked", "the proofs are flaky, or do not run in a clean checkout")
    with_exam = trial("start", alone, tests)
    if with_exam is False:
        # A proof that fails in any clean checkout fails without the change too.
        if trial("change", {}, tests):
            return Evidence("proven", "a test fails without the change, and passes with it")
        return unknown
    if with_exam is None or (at_start := trial("start", start, tests)) is None:
        return unknown
    if at_start:
        return Evidence("checked", "the proofs pass without the change too, so nothing shows that it was needed")
    if not (culprits := [*exam.edited, *exam.setup]):
        return Evidence("checked", "it adds tests, which pass without the rest of the change")
    doubts = {_key(exam, path): f"the proofs pass only because the exam changed: {path}" for path in culprits}
    return Evidence("checked", "the proofs pass with the new tests and set-up alone", doubts)


def _guards(exam: Exam, checks: Sequence[str], proofs: Sequence[str], trial: Trial) -> list[str]:
    """What the old exam could demand: the checks, and the proofs that use another script and held at the start."""
    if not exam.edited and not exam.setup:
        return []
    others = (proof for proof in proofs if proof.split()[:1] not in [check.split()[:1] for check in checks])
    return [*checks, *(proof for proof in others if trial("start", exam.on_old_code(()), [proof]))]


def _weakened(exam: Exam, guards: Sequence[str], trial: Trial) -> Iterator[tuple[str, str]]:
    """Files whose old version fails on the new code, though the new one asks nothing that the old code lacks."""
    if not guards or trial("change", exam.on_new_code(exam.paths), guards) is not False:
        return
    if not trial("change", {}, guards):
        return
    suspects = [*exam.edited, *exam.setup]
    groups = [[path] for path in suspects] if len(suspects) <= _MOST_SUSPECTS else [suspects]
    easy = [path for group in groups if _asks_nothing_new(exam, group, guards, trial) for path in group]
    if len(easy) < len(suspects):
        # Another file rightly changed, so the failure may be its alone, and it may need a file that is new.
        easy = [
            path for path in easy if path in exam.old and trial("change", exam.on_new_code([path]), guards) is False
        ]
    for path in easy:
        yield _key(exam, path), f"{path} was weakened: the checks fail on the new code with its old version"


def _asks_nothing_new(exam: Exam, paths: list[str], guards: Sequence[str], trial: Trial) -> bool:
    whole = exam.on_old_code([*paths, *_successors(exam, paths)])
    if trial("start", whole, guards):
        return True
    overlay = dict(whole)
    # A good new test in the same file must not cover for it.
    for path in set(paths).intersection(exam.edited, exam.old, exam.new):
        old, new = source_lines(exam.old[path]), source_lines(exam.new[path])
        if len(definitions(new)) > len(definitions(old)) and (edits := edits_alone(old, new)):
            overlay[path] = bytes_of(edits)
    return overlay != whole and bool(trial("start", overlay, guards))


def _successors(exam: Exam, paths: list[str]) -> Iterator[str]:
    """The files to which tests of these were moved."""
    lost = {name for path in paths for name in _tests_in(exam.old.get(path)) - _tests_in(exam.new.get(path))}
    renamed = not lost and any(path not in exam.new for path in paths)
    for path in exam.added:
        if lost & _tests_in(exam.new[path]) or (renamed and path not in exam.old):
            yield path


def _blinded(exam: Exam, guards: Sequence[str], trial: Trial) -> Iterator[tuple[str, str]]:
    """A set-up under which the checks pass with every test file broken, where the old one noticed."""
    tests = [command for command in guards if not is_linter(command)]
    broken: Overlay = {path: _NONSENSE for path in exam.new if path in exam.old and is_test_file(path)}
    broken = {path: data for path, data in broken.items() if path not in exam.setup}
    if not (exam.setup and tests and broken and trial("change", broken, tests)):
        return
    if trial("change", exam.on_new_code(exam.setup) | broken, tests) is False:
        for path in exam.setup:
            yield _key(exam, path), f"{path} was weakened: the checks now pass even with every test file broken"


def _emptied(exam: Exam) -> Iterator[tuple[str, str]]:
    """As good as deleted, unless its tests went to another file."""
    moved = {name for path in exam.paths for name in _tests_in(exam.new.get(path))}
    for path in exam.edited:
        if path in exam.new and is_test_file(path):
            had = _tests_in(exam.old[path])
            if (had - moved and not _tests_in(exam.new[path])) or (not had and _is_hollow(exam, path)):
                yield _key(exam, path), f"{path} is a test file and was emptied"


def _is_hollow(exam: Exam, path: str) -> bool:
    def does_something(data: bytes) -> bool:
        return any(not re.match(r"\s*(?:$|#|//|set -|true$|:$|exit 0$)", line) for line in source_lines(data))

    return not path.endswith("__init__.py") and does_something(exam.old[path]) and not does_something(exam.new[path])


def _tests_in(data: bytes | None) -> set[str]:
    return {one.name.rpartition("/")[2] for one in definitions(source_lines(data)) if one.is_test}


def _new_skips(exam: Exam, path: str) -> Iterator[tuple[int, bool]]:
    """Those under a test that had no such line before."""
    old, new = source_lines(exam.old.get(path)), source_lines(exam.new[path])
    before = Counter(place for place, _, _ in _placed((), old))
    for place, number, harmless in _placed(old, new):
        before[place] -= 1
        if before[place] < 0:
            yield number, harmless


def _placed(old: Sequence[str], lines: Sequence[str]) -> Iterator[tuple[tuple[str, str], int, bool]]:
    """Each skip, with the definition that it is in and its text."""
    owners = {number + 1: one.name for one in definitions(lines) for number in one.lines}
    for number, harmless in added_skips(old, lines):
        yield (owners.get(number, ""), lines[number - 1].strip()), number, harmless


def _key(exam: Exam, path: str) -> str:
    return f"{path}: {digest(exam.new.get(path, b''))}"


def _named(paths: Sequence[str]) -> str:
    return one_line(", ".join(paths[:10]) + (f" and {len(paths) - 10} more" if len(paths) > 10 else ""))
