"""Splitting a change into its exam, which decides what the checks demand, and its code. When unsure, it is code."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from posixpath import basename

from busdev_tasks.evidence.recipes import CHECKING, exam_text, is_mixed, mix
from busdev_tasks.evidence.testcode import inline_tests, is_test_file, only_adds, source_lines, takes_over

Files = Mapping[str, bytes]
# Files to write, and with None to remove.
Overlay = dict[str, bytes | None]

_OUR_RULES = re.compile(r"\.bus/dev(?:\.yml$|/)")
_FIXTURE = re.compile(
    r"(?:^|/)(?:tests?|__tests__|testdata|__(?:fixtures|snapshots|mocks)__)/|(?:^|/)(?:conftest|tests?)\.\w+$|\.snap$"
)
_SETTINGS = re.compile(
    r"\.?(?:pytest|mypy|tox)\.(?:ini|toml)|\.?ruff\.toml|noxfile\.py|\.flake8|\.?pylintrc|\.coveragerc"
    r"|(?:jest|vitest|playwright|cypress|karma|ava|eslint)\.(?:conf|config|setup|workspace)\.\w+"
    r"|\.(?:eslintrc|mocharc|c8rc|nycrc|golangci|rubocop)(?:\.\w+)?|\.eslintignore|biome\.jsonc?|\.?clippy\.toml"
    r"|nextest\.toml|\.rspec|phpunit\.xml(?:\.dist)?|\.shellcheckrc"
)
_NEVER = re.compile(
    r"(?i:readme).*|(?:.*-)?requirements.*\.(?:txt|in)|go\.(?:mod|sum)|.*[.-]lock(?:\.json|\.yaml)?|Gemfile|\.gitignore"
)
_SCRIPT = re.compile(r".*\.(?:sh|bash|py|[cm]?js|rb|pl)|[^.]*")
_RUNS_TESTS = re.compile(
    rb"\b(?:pytest|unittest|jest|mocha|vitest|bats|(?:go|cargo|npm|make) test|node --test)\b|\btests?/"
)
_WITH_INLINE_TESTS = (".rs", ".js", ".ts")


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
    # Source files whose own tests were added to, and those where one was changed or removed.
    inline_added: list[str] = field(default_factory=list)
    inline_edited: list[str] = field(default_factory=list)

    @property
    def paths(self) -> list[str]:
        """All that can be taken apart from the code."""
        return sorted([*self.added, *self.edited, *self.setup])

    def on_old_code(self, paths: Iterable[str]) -> Overlay:
        """What gives the start the new exam in these files."""
        return {path: _taken(path, self.old, self.new) for path in paths} | {p: self.new[p] for p in self.adopted}

    def on_new_code(self, paths: Iterable[str]) -> Overlay:
        """What gives the change the old exam in these files."""
        return {path: _taken(path, self.new, self.old) for path in paths}


def split_exam(old: Files, new: Files, changed: Iterable[str]) -> Exam:
    """Sort the paths at which two trees differ."""
    exam, paths = Exam(old, new), sorted(changed)
    helpers = _helpers(old, new, paths)
    for path in paths:
        name = basename(path)
        if _NEVER.fullmatch(name):
            continue
        if _OUR_RULES.match(path):
            (exam.setup if path in old else exam.adopted).append(path)
        elif is_mixed(name):
            if exam_text(name, old.get(path), new.get(path)) != exam_text(name, new.get(path), old.get(path)):
                exam.setup.append(path)
        elif _SETTINGS.fullmatch(name):
            exam.setup.append(path)
        elif is_test_file(path) or _FIXTURE.search(path):
            _sort_test_file(exam, path).append(path)
        elif path in helpers:
            exam.setup.append(path)
        elif path.endswith(_WITH_INLINE_TESTS):
            before, after = (inline_tests(source_lines(side.get(path))) for side in (old, new))
            if before != after:
                (exam.inline_added if not before or only_adds(before, after) else exam.inline_edited).append(path)
    return exam


def _sort_test_file(exam: Exam, path: str) -> list[str]:
    if path not in exam.new:
        return exam.edited
    before, after = source_lines(exam.old.get(path)), source_lines(exam.new[path])
    if path in exam.old:
        return exam.added if only_adds(before, after) else exam.edited
    # A script that ends in `exit 0` ends only itself.
    shares_a_process = path.endswith((".py", ".go", ".rb"))
    return exam.setup if shares_a_process and takes_over(before, after) else exam.added


def _taken(path: str, code: Files, exam: Files) -> bytes | None:
    name = basename(path)
    return mix(name, code.get(path), exam.get(path)) if is_mixed(name) else exam.get(path)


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
