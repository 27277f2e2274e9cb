"""Changes that make a check pass by silencing it."""

import re
from collections.abc import Mapping

from busdev_tasks.evidence.filenames import is_test_file
from busdev_tasks.evidence.skips import SKIP
from busdev_tasks.evidence.weighing import Evidence
from busdev_tasks.files.state import digest
from busdev_tasks.files.store import Changes

_SILENCERS = (
    r"(?:#|//|--|/\*)\s*(?:(?:ruff|flake8):\s*)?(?i:noqa|nosec|nolint|nosonar|nosemgrep)",
    r"\b(?:type|pyright|ty|mypy|pyre)\s*:\s*ignore\b",
    r"\b(?:pylint|rubocop|swiftlint|phpcs)\s*:\s*(?:disable|ignore|skip-file)",
    r"\b(?:eslint|oxlint|stylelint|tslint)[-:]disable",
    r"\b(?:biome|deno-lint|prettier|phpstan)-ignore",
    r"@ts-(?:ignore|nocheck|expect-error)",
    r"//\s*lint:(?:file-)?ignore",
    r"\bshellcheck\s+disable",
    r"\bpragma:?\s+(?:no cover|warning\s*\(?\s*disable|(?:GCC|clang) diagnostic ignored)",
    r"\b(?:istanbul|c8|v8) ignore\b",
    r"#!?\[(?:allow\(|expect\(|ignore\b)",
    r"@(?:SuppressWarnings|Suppress|Disabled|Ignore)\b",
)
# Whatever the silencers and `SKIP` match has one of these words, and to look for them first is ten times as fast.
_WORDS = re.compile(
    "no(?:qa|sec|lint|sonar|semgrep|check| cover)|ignore|disable|expect|allow|suppress"
    "|skip|only|todo|fixme|x(?:fail|it|test|describe)"
)
_PROSE = (".md", ".rst", ".txt", ".adoc")


def doubts_about(changes: Changes, evidence: Evidence | None = None) -> dict[str, str]:
    """What only a person may allow in a change: suppressions and a changed exam. Each has a short, lasting key."""
    found = _suppressions(changes, evidence.skips if evidence else {}) | dict(evidence.doubts if evidence else {})
    return {short_key(key): text for key, text in found.items()}


def short_key(key: str) -> str:
    """A key as a task file stores it."""
    return digest(key.encode(errors="replace"))[:12]


def _suppressions(changes: Changes, skips: Mapping[tuple[str, int], bool]) -> dict[str, str]:
    """What to tell a person of each, under a key that stays the same when its line moves."""
    silencer = re.compile("|".join(_SILENCERS))
    gone = [*changes.deleted, *(old for old, new in changes.renamed.items() if not _is_as_much_a_test(old, new))]
    found = {path: f"{path} is a test file and was deleted" for path in gone if is_test_file(path)}
    for path, number, text in changes.added:
        harmless = skips.get((path, number))
        if harmless is None and not _WORDS.search(text.casefold()):
            continue
        skipping = SKIP.search(text) if harmless is None else not harmless
        if not path.lower().endswith(_PROSE) and (skipping or silencer.search(text)):
            key = f"{path}: {text.strip()}"
            while key in found:  # Allowing one line must not allow a copy of it.
                key += "+"
            found[key] = f"{path}:{number} silences a check or skips a test: {text.strip()[:120]}"
    return found


def _is_as_much_a_test(old: str, new: str) -> bool:
    """Whether a renamed file still looks like a test, by its name too: runners skip `tests/a.py.off`."""
    names = [path.rpartition("/")[2] for path in (old, new)]
    by_name = [is_test_file(name) for name in names]
    same_type = names[0].rpartition(".")[2] == names[1].rpartition(".")[2] or "." not in names[0]
    return is_test_file(new) and by_name[1] >= by_name[0] and same_type
