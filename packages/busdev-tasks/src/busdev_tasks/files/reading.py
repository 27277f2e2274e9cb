"""Files as text and YAML as plain values, within the stated limits."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from busdev_tasks.errors import TaskError

MAX_BYTES = 1024 * 1024
MAX_ALIASES = 16
MAX_DEPTH = 32
_NULLS = ("", "~", "null", "Null", "NULL")
# YAML starts a comment at the # of "Fix issue #42 now". For these keys, what follows it was meant as the value.
_NOT_A_COMMENT = {
    "name": re.compile(r"[ \t]*#[^\s#](?:(?![ \t]+#\s)[^\r\n])*"),
    "dependencies": re.compile(r"(?:[ \t]*#[0-9]+,?)+"),
}


def read_bytes(path: str | Path, label: str) -> bytes:
    """A file's bytes, or an error that names it by `label`."""
    try:
        # With thousands of files, a file object for each costs more than the read.
        descriptor, data = os.open(path, os.O_RDONLY), b""
        try:
            while len(data) <= MAX_BYTES and (more := os.read(descriptor, 65536)):
                data += more
        finally:
            os.close(descriptor)
    except OSError as error:
        raise TaskError(f"cannot read {label}: {error.strerror}", "check the file and its permissions") from error
    return within_limit(data, label)


def within_limit(data: bytes, label: str) -> bytes:
    """The data, unless it is more than one file may hold."""
    if len(data) > MAX_BYTES:
        raise TaskError(f"{label} is over the limit of 1 MB", "keep long text in a file of its own", usage=True)
    return data


def decode(data: bytes, label: str) -> str:
    """The text, with any BOM still in it."""
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise TaskError(f"{label} is not UTF-8 (byte {error.start})", "save it as UTF-8", usage=True) from error


def load_mapping(text: str, label: str) -> tuple[dict[str, Any], dict[str, tuple[int, int, int]]]:
    """A YAML mapping, and for each key the offsets of the key, of its value and of the value's end.

    Keys are put in lower case. Every other scalar stays the text that was typed (or None), so the id `0010` and the
    name `no` mean what they say.
    """
    from ruamel.yaml.cyaml import CParser  # type: ignore[attr-defined]
    from ruamel.yaml.error import YAMLError

    try:
        return _Builder(text, iter(CParser(text).get_event, None)).document()
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or getattr(error, "reason", "")
        problem = f"invalid YAML{f' on line {mark.line + 1}' if mark else ''}: {cause}"
    except ValueError as error:
        problem = str(error)
    raise TaskError(f"{label} has {problem}", 'fix it by hand; a value that holds ": " needs quotes', usage=True)


class _Builder:
    """Builds values from the C parser's events, which is several times faster than a loader and gives offsets."""

    def __init__(self, text: str, events: Iterator[Any]) -> None:
        self.text = text
        self.events = events
        self.anchors: dict[str, Any] = {}
        self.aliases = 0
        self.end = 0
        self.offsets: dict[str, tuple[int, int, int]] = {}

    def document(self) -> tuple[dict[str, Any], dict[str, tuple[int, int, int]]]:
        roots = [self.value(event, 0) for event in self.events if hasattr(event, "anchor")]
        if len(roots) > 1 or not all(isinstance(root, dict) for root in roots):
            raise ValueError("YAML that is not one mapping of keys to values")
        return (roots[0] if roots else {}), self.offsets

    def value(self, event: Any, depth: int) -> Any:
        kind = type(event).__name__
        self.end = event.end_mark.index
        if kind == "ScalarEvent":
            value = None if not event.style and event.value in _NULLS else event.value
        elif kind == "AliasEvent":
            return self.alias(event.anchor)
        else:
            value = self.collection(event, {} if kind == "MappingStartEvent" else [], depth)
        if event.anchor:
            self.anchors[event.anchor] = value
        return value

    def alias(self, anchor: str) -> Any:
        self.aliases += 1
        if self.aliases > MAX_ALIASES:
            raise ValueError(f"more YAML aliases than the limit of {MAX_ALIASES}")
        if anchor not in self.anchors:
            raise ValueError(f"the YAML alias *{anchor}, which nothing defines")
        return self.anchors[anchor]

    def collection(self, start: Any, result: Any, depth: int) -> Any:
        if depth >= MAX_DEPTH:
            raise ValueError(f"YAML nested deeper than the limit of {MAX_DEPTH}")
        while hasattr(event := next(self.events), "anchor"):
            item = self.value(event, depth + 1)
            if isinstance(result, list):
                result.append(item)
                continue
            key, first = item.casefold() if isinstance(item, str) else "", next(self.events)
            if key in result:
                raise ValueError(f'the key "{key}" twice')
            result[key] = self.value(first, depth + 1)
            if depth == 0:
                result[key] = self.with_rest_of_line(key, result[key], first)
                self.offsets[key] = (event.start_mark.index, first.start_mark.index, self.end)
        if start.flow_style:
            self.end = event.end_mark.index
        return result

    def with_rest_of_line(self, key: str, value: Any, event: Any) -> Any:
        is_unquoted_text = type(event).__name__ == "ScalarEvent" and not event.style
        rest = is_unquoted_text and key in _NOT_A_COMMENT and _NOT_A_COMMENT[key].match(self.text, self.end)
        if not rest:
            return value
        self.end = rest.end()
        return f"{event.value}{rest[0]}".strip()


def text_of(value: object) -> str:
    """A scalar's text; empty for anything else."""
    return value.strip() if isinstance(value, str) else ""


def texts_of(value: object) -> list[str]:
    """The scalars of a list, or of a comma-separated scalar."""
    parts = value if isinstance(value, list) else text_of(value).split(",")
    return [text for part in parts if (text := text_of(part))]
