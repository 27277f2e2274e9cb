"""Splitting a change into its exam, which decides what the checks demand, and its code. When unsure, it is code."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from posixpath import basename
from typing import Protocol

from busdev_tasks.evidence.filenames import is_documentation, is_fixture, is_test_file
from busdev_tasks.evidence.recipes import CHECKING, code_differs, exam_text, is_mixed, mix
from busdev_tasks.evidence.testcode import definition_differs, lines_of, only_adds, source_lines, takes_over

Files = Mapping[str, bytes]
# Files to write, and with None to remove.
Overlay = dict[str, bytes | None]

_OUR_RULES = re.compile(r"\.bus/dev(?:\.yml$|/)")
# The caller adds the settings of the ecosystems that it knows.
_SETTINGS = re.compile(r"\.rubocop(?:\.\w+)?|\.rspec|phpunit\.xml(?:\.dist)?|\.shellcheckrc")
_NEVER = re.compile(
    r"(?i:readme).*|(?:.*-)?requirements.*\.(?:txt|in)|go\.(?:mod|sum)|.*[.-]lock(?:\.json|\.yaml)?|Gemfile|\.gitignore"
)
_SCRIPT = re.compile(r".*\.(?:sh|bash|py|[cm]?js|rb|pl)|[^.]*")
_RUNS_TESTS = re.compile(
    rb"\b(?:pytest|unittest|jest|mocha|vitest|bats|(?:go|cargo|npm|make) test|node --test)\b|\btests?/"
)


class InlineTests(Protocol):
    """A parser that takes the tests inside a source file apart from its code."""

    def inline_tests(self, path: str, data: bytes | None) -> str:
        """The text of the file's tests, or "" if there are none."""

    def with_tests_of(self, path: str, code: bytes | None, tests: bytes | None) -> bytes | None:
        """The file `code` with the tests of the file `tests` in place of its own."""


@dataclass(frozen=True)
class Exam:
    """The exam of a change from `old` to `new`. Each list has paths."""

    old: Files
    new: Files
    # Test files and fixtures that are new, or to which tests were only added.
    added: list[str] = field(default_factory=list)
    # Those whose tests were changed or removed.
    edited: list[str] = field(default_factory=list)
    # Recipes, helper scripts and settings that are new, changed or gone.
    setup: list[str] = field(default_factory=list)
    # New script actions. Without them no check could run at the start, so they count as having been there.
    adopted: list[str] = field(default_factory=list)
    # Files whose code part differs, manifests and lock files too. Documentation is neither code nor exam.
    code: list[str] = field(default_factory=list)
    # The source files among `added` and `edited`, whose inline tests differ.
    inline: list[str] = field(default_factory=list)
    parser: InlineTests | None = None

    @property
    def paths(self) -> list[str]:
        """All that can be taken apart from the code."""
        return sorted([*self.added, *self.edited, *self.setup])

    def on_old_code(self, paths: Iterable[str]) -> Overlay:
        """What gives the start the new exam in these files."""
        return {path: self._taken(path, self.old, self.new) for path in paths} | {p: self.new[p] for p in self.adopted}

    def on_new_code(self, paths: Iterable[str]) -> Overlay:
        """What gives the change the old exam in these files."""
        return {path: self._taken(path, self.new, self.old) for path in paths}

    def touches(self, file: str, test_id: str) -> bool:
        """Whether the definition of a test differs between the two trees. False if it cannot be found."""
        old = source_lines(self.old.get(file))
        new = source_lines(self.new.get(file))
        name = test_id.split("::", 1)[-1]
        if file.endswith(".py"):
            name = name.partition("[")[0].replace(".", "::")  # unittest joins a class and its method with a dot.
        if not file.endswith(".go"):
            separator = "::" if file.endswith((".py", ".rs")) else " > "
            return bool(definition_differs(old, new, name.split(separator)))
        # A subtest that is a row of a table is defined by the test around it.
        names = name.split("/")
        answers = (definition_differs(old, new, names[:count]) for count in range(len(names), 0, -1))
        return next((answer for answer in answers if answer is not None), False)

    def _taken(self, path: str, code: Files, exam: Files) -> bytes | None:
        if self.parser and path in self.inline:
            return self.parser.with_tests_of(path, code.get(path), exam.get(path))
        name = basename(path)
        return mix(name, code.get(path), exam.get(path)) if is_mixed(name) else exam.get(path)


def split_exam(
    old: Files,
    new: Files,
    changed: Iterable[str],
    *,
    collected: Collection[str] = (),
    settings: str | re.Pattern[str] = "",
    inline: InlineTests | None = None,
) -> Exam:
    """Sort the paths at which two trees differ.

    `collected` has the files in which a runner found tests that are not inline. `settings` matches the whole names of
    further files of test and lint settings. Without `inline`, tests inside source files are code.
    """
    exam = Exam(old, new, parser=inline)
    paths = sorted(changed)
    helpers = _helpers(old, new, paths)
    for path in paths:
        name = basename(path)
        if _NEVER.fullmatch(name):
            if not is_documentation(path):
                exam.code.append(path)
        elif _OUR_RULES.match(path):
            (exam.setup if path in old else exam.adopted).append(path)
        elif is_mixed(name):
            _sort_mixed_file(exam, path)
        elif _SETTINGS.fullmatch(name) or re.fullmatch(settings, name):
            exam.setup.append(path)
        elif path in collected or is_test_file(path) or is_fixture(path):
            _sort_test_file(exam, path).append(path)
        elif path in helpers:
            exam.setup.append(path)
        elif not is_documentation(path):
            _sort_source_file(exam, path)
    return exam


def _sort_mixed_file(exam: Exam, path: str) -> None:
    name = basename(path)
    old = exam.old.get(path)
    new = exam.new.get(path)
    if exam_text(name, old, new) != exam_text(name, new, old):
        exam.setup.append(path)
    if code_differs(name, old, new):
        exam.code.append(path)


def _sort_source_file(exam: Exam, path: str) -> None:
    if exam.parser is None:
        exam.code.append(path)
        return
    versions = exam.old.get(path), exam.new.get(path)
    before, after = (exam.parser.inline_tests(path, data).splitlines() for data in versions)
    if before == after:
        exam.code.append(path)
        return
    exam.inline.append(path)
    # A new test may need a new import.
    after = [line for line in after if line in before or not re.fullmatch(r"\s*use [^;]*;", line)]
    (exam.added if not before or only_adds(before, after) else exam.edited).append(path)
    bare = (exam.parser.with_tests_of(path, data, None) for data in versions)
    old_code, new_code = ([line for line in lines_of(data) if line.strip()] for data in bare)
    if old_code != new_code:
        exam.code.append(path)


def _sort_test_file(exam: Exam, path: str) -> list[str]:
    if path not in exam.new:
        return exam.edited
    before, after = source_lines(exam.old.get(path)), source_lines(exam.new[path])
    if path in exam.old:
        return exam.added if only_adds(before, after) else exam.edited
    # A script that ends in `exit 0` ends only itself.
    shares_a_process = path.endswith((".py", ".go", ".rb"))
    return exam.setup if shares_a_process and takes_over(before, after) else exam.added


def _helpers(old: Files, new: Files, changed: list[str]) -> set[str]:
    """The scripts that a recipe calls, directly or not, to run tests. The code under test may be called there too."""
    if not any(_SCRIPT.fullmatch(basename(path)) for path in changed):
        return set()
    found: set[str] = set()
    for side in (old, new):
        texts = [side[path].decode(errors="replace") for path in side if _OUR_RULES.match(path)]
        texts += [exam_text(path, side[path]) for path in side if "/" not in path and is_mixed(path)]
        while texts:
            for path in {word.removeprefix("./") for word in re.findall(r"[\w./-]+", texts.pop())} - found:
                if path in side and _SCRIPT.fullmatch(basename(path)) and _runs_tests(path, side[path]):
                    found.add(path)
                    texts.append(side[path].decode(errors="replace"))
    return found


def _runs_tests(path: str, data: bytes) -> bool:
    is_shell = path.endswith((".sh", ".bash")) or "." not in basename(path)
    if is_shell:
        return bool(CHECKING.search(basename(path)) or _RUNS_TESTS.search(data))
    return "test" in basename(path).lower()
