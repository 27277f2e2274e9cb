"""Reads the `findings` of a reviewer's answer: a list of objects, or Markdown with one finding a line."""

from __future__ import annotations

import re
from typing import Any

from msgspec.structs import replace

from busdev_runner.review.model import Finding, FindingTest
from busdev_runner.text import one_line

_TEXT_LIMIT = 2000
_PATH_LIMIT = 300
_ITEM = re.compile(r"^(?:[-*]|\d+[.)])\s+", re.MULTILINE)
_PLACE = re.compile(r"(?<![\w./:-])([\w./-]*\.[A-Za-z]\w*):(\d{1,9})\b")
_LABEL = re.compile(r"[*_\[(]*(?P<denied>non-?|not )?blocking\b[*_\])]*\s*[:,-][*_]*\s*", re.IGNORECASE)
_DENIAL = re.compile(r"\b(non-?|not |nothing is )blocking", re.IGNORECASE)


def read_findings(value: object, *, failed: bool) -> list[Finding]:
    """None has been tried yet, so those that block are "unconfirmed". `failed` is the reviewer's own verdict."""
    items = _ITEM.split(value) if isinstance(value, str) else value if isinstance(value, list) else [value]
    findings = (
        _from_object(item, failed) if isinstance(item, dict) else _from_words(str(item), failed)
        for item in items
        if item is not None
    )
    return [finding for finding in findings if finding.text]


def _from_words(words: str, failed: bool) -> Finding:
    text = _clean(words.removeprefix("- "), _TEXT_LIMIT)
    label = _LABEL.match(text)
    is_denied = label["denied"] if label else _DENIAL.search(text)
    finding = Finding(text[label.end() :] if label else text, "unconfirmed" if failed and not is_denied else "note")
    place = _PLACE.search(text)
    return replace(finding, file=place[1], line=int(place[2]) or None) if place else finding


def _from_object(item: dict[str, Any], failed: bool) -> Finding:
    blocking = str(item.get("blocking")).lower()
    blocks = blocking in ("true", "yes") or (failed and blocking not in ("false", "no"))
    # An object with keys of the reviewer's own choice still says something.
    text = item.get("text") or ", ".join(str(value) for key, value in item.items() if key != "test" and value)
    line = str(item.get("line"))
    finding = Finding(
        _clean(str(text), _TEXT_LIMIT),
        "unconfirmed" if blocks else "note",
        _clean(str(item.get("file") or ""), _PATH_LIMIT).removeprefix("./"),
        int(line) if re.fullmatch(r"[1-9][0-9]{0,8}", line) else None,
    )
    test = item.get("test")
    if not (blocks and test):
        return finding
    path, content = (test.get("path"), test.get("content")) if isinstance(test, dict) else (None, None)
    if not (isinstance(path, str) and isinstance(content, str) and path.strip() and content.strip()):
        return replace(finding, why="its test was not run, since it lacks a path or content")
    return replace(finding, test=FindingTest(_storable(path).strip().removeprefix("./"), _storable(content)))


def _clean(text: str, limit: int) -> str:
    return one_line(_storable(text), limit)


def _storable(text: str) -> str:
    """JSON can hold half of a surrogate pair."""
    return text.encode(errors="replace").decode()
