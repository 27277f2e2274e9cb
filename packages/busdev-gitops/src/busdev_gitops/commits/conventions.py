"""Putting a commit message that bus-dev wrote into the style of the project's history, which a hook may insist on."""

import os
import re
from collections import Counter
from collections.abc import Sequence

from busdev_gitops.repository import Repository

_PREFIX = re.compile(r"(?P<type>[\w./-]+)(?P<scope>\([^)]*\))?!?: \S")
_TYPES = ("build", "chore", "ci", "docs", "feat", "fix", "perf", "refactor", "revert", "style", "test")
_TEST = re.compile(r"(^|/)(tests?|testing|__tests__|spec)/|(^|/)test_|[._](test|spec)\.\w+$")
_VERBS = {"add": "feat", "implement": "feat", "support": "feat", "fix": "fix", "refactor": "refactor"}
_SUBJECTS = 30
# The stricter of commitlint's usual limits for a header, and its limit for a line of the body.
_HEADER, _LINE = 72, 100


def in_history_style(repo: Repository, message: str, paths: Sequence[str] = ()) -> str:
    """Return the message as `type: subject` or `area: subject` if most recent subjects are so. `paths` are changed."""
    import textwrap

    subject, _, body = message.strip().partition("\n")
    log = repo.git("log", f"-{_SUBJECTS}", "--no-merges", "--no-show-signature", "--format=%s", check=False)
    history = log.decode(errors="replace").splitlines()
    prefixes = [found for line in history if (found := _PREFIX.match(line))]
    has_commitlint = any(repo.root.glob(".commitlintrc*")) or any(repo.root.glob("commitlint.config.*"))
    if not subject or not (has_commitlint or (prefixes and 2 * len(prefixes) >= len(history))):
        return message
    used = Counter(found["type"] for found in prefixes)
    is_conventional = has_commitlint or 2 * sum(used[name] for name in _TYPES) >= len(prefixes)
    if (own := _PREFIX.match(subject)) and (own["type"] in (*_TYPES, *used) or not is_conventional):
        return message
    prefix = _type(subject, paths, used) if is_conventional else _area(paths)
    if is_conventional and prefixes and all(found["scope"] for found in prefixes):
        prefix += f"({_area(paths)})"
    capitals = sum(found[0][-1].isupper() for found in prefixes)
    if has_commitlint or 2 * capitals <= len(prefixes):
        first, space, rest = subject.partition(" ")
        subject = (first.lower() if first.istitle() or has_commitlint else first) + space + rest
    header, *more = textwrap.wrap(f"{prefix}: {subject.rstrip('.')}", _HEADER, break_on_hyphens=False)
    lines = [*([subject, ""] if more else []), *body.strip("\n").splitlines()]
    wrapped = "\n".join(textwrap.fill(line, _LINE, break_on_hyphens=False) for line in lines)
    return f"{header.rstrip('.')}\n\n{wrapped}".rstrip() + "\n"


def _type(subject: str, paths: Sequence[str], used: Counter[str]) -> str:
    """Release tools read `feat` and `fix`, so those are never given to a change that has no code in it."""
    code = [path for path in paths if not path.endswith((".md", ".rst")) and not path.startswith(".bus/")]
    if not code:
        return "docs" if used["docs"] and any(not path.startswith(".bus/") for path in paths) else "chore"
    if all(map(_TEST.search, code)):
        return "test" if used["test"] else "chore"
    return _VERBS.get(subject.split()[0].lower(), "chore")


def _area(paths: Sequence[str]) -> str:
    folder = os.path.commonpath([path.rpartition("/")[0] for path in paths]) if paths else ""
    return re.sub(r"[^a-z0-9-]", "", folder.rpartition("/")[2].lower()) or "all"
