"""A Markdown file with front matter. An edit gives a new document that differs only where it must."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from busdev_tasks.errors import TaskError
from busdev_tasks.files.markdown import BOM, blocks, newline_of, split_lines, without_comments
from busdev_tasks.files.reading import load_mapping
from busdev_tasks.files.rules import RULES, Kind

_FRONT = re.compile(r"(\ufeff?\s*---[ \t]*)(\r?\n(?:.*?\n)??)(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)", re.DOTALL)
_HEADING = re.compile(r" {0,3}#+[ \t](?![ \t]*verify:)", re.IGNORECASE)  # `# verify:` is a scenario's proof.
_SIMPLE_HEADING = re.compile(r"(#{1,6})[ \t](?![ \t]*verify:)(.*)", re.IGNORECASE | re.DOTALL)
# Up to the first of these, nothing can hide a heading at the margin, no other counts, and none needs unescaping.
_NEEDS_PARSER = re.compile(r"```|~~~|<!--|\0| #|\t#")
_PLAIN = re.compile(r"(?!(?i:null|true|false|yes|no|on|off|y|n)$)[A-Za-z][A-Za-z0-9-]*")


class Heading(NamedTuple):
    """A heading outside code fences, comments, lists and quotes."""

    line: int
    level: int
    title: str


def headings(lines: Sequence[str]) -> list[Heading]:
    """The headings of these lines. The parser is slow, so it begins at the last heading before it is needed."""
    found: list[Heading] = []
    for number, line in enumerate(lines):
        if _NEEDS_PARSER.search(line):
            start = found.pop().line if found else 0
            return found + parsed_headings(lines[start:], start)
        if line.startswith("#") and (match := _SIMPLE_HEADING.match(line)):
            found.append(Heading(number, len(match[1]), match[2].strip()))
    return found


def parsed_headings(lines: Sequence[str], start: int = 0) -> list[Heading]:
    """The headings that the parser finds in these lines, the first of which has the number `start`."""
    tokens = blocks(lines)
    return [
        Heading(start + token.map[0], len(token.markup), tokens[index + 1].content.strip())
        for index, token in enumerate(tokens)
        if token.type == "heading_open" and token.level == 0 and token.map and _HEADING.match(lines[token.map[0]])
    ]


@lru_cache(maxsize=256)
def section_name(kind: Kind, title: str) -> str | None:
    """The section that a heading or a user's spelling stands for."""
    wanted = re.sub(r"[\W_]", "", title.casefold())
    return next((name for name in RULES[kind].sections if re.sub(r"\W", "", name.casefold()) == wanted), None)


def yaml_value(value: object) -> str:
    """A value on one line of YAML. JSON is YAML, and keeps any text as text."""
    return value if isinstance(value, str) and _PLAIN.fullmatch(value) else json.dumps(value, ensure_ascii=False)


def _trimmed(text: str) -> str:
    """The text less the blank lines at both ends."""
    lines = split_lines(text)
    filled = [number for number, line in enumerate(lines) if line.strip()]
    return "".join(lines[filled[0] : filled[-1] + 1]).rstrip("\r\n") if filled else ""


def _shared(old: Sequence[str], new: Sequence[str]) -> int:
    return next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))


class Document:
    """The text of a task, feature or milestone file. `label` names it in errors."""

    def __init__(self, kind: Kind, text: str, label: str) -> None:
        front = _FRONT.match(text)
        if not front and newline_of(text) == "\r":
            raise TaskError(f"{label} ends its lines with CR alone", "save it with LF or CRLF line ends", usage=True)
        if not front:
            hint = "begin the file with `name:` and `status:` lines between two `---` lines"
            raise TaskError(f"{label} has no front matter", hint, usage=True)
        self.kind, self.text, self.label = kind, text, label
        self._front, self._body = front.span(2), front.end()
        self.fields: dict[str, Any]
        self.fields, self._offsets = load_mapping(front[2], label)

    @cached_property
    def _lines(self) -> list[str]:
        return split_lines(self.text[self._body :])

    @cached_property
    def outline(self) -> list[tuple[str, range]]:
        """Each section's name (or its title, if it is none of ours) and the lines of its body."""
        tops = [heading for heading in headings(self._lines) if heading.level <= RULES[self.kind].level]
        stops = [heading.line for heading in tops[1:]] + [len(self._lines)]
        names = [(found.level > 1 and section_name(self.kind, found.title)) or f"# {found.title}" for found in tops]
        return [(name, range(top.line + 1, stop)) for name, top, stop in zip(names, tops, stops, strict=False)]

    def section(self, name: str) -> str:
        """A section's body with plain line ends; empty if it is absent."""
        return _trimmed("\n".join(line.rstrip("\r\n") for line in self._lines_of(name)))

    def _lines_of(self, name: str) -> list[str]:
        return [line for title, span in self.outline if title == name for line in self._lines[span.start : span.stop]]

    def first_line(self, name: str) -> int:
        """The number, in the file, of the first line of `section(name)`, which must have one."""
        above = len(split_lines(self.text[: self._body]))
        numbers = (number for title, span in self.outline if title == name for number in span)
        return above + 1 + next(number for number in numbers if self._lines[number].strip())

    def sections(self) -> dict[str, str]:
        """The body of each of our sections that the file has."""
        return {name: self.section(name) for name, _ in self.outline if name in RULES[self.kind].sections}

    def parts(self) -> list[tuple[str, str]]:
        """All of the body, less its HTML comments, by title. What stands above the first heading has none."""
        first = self.outline[0][1].start - 1 if self.outline else len(self._lines)
        above = without_comments("".join(self._lines[:first])).strip()
        return [("", above), *((name.removeprefix("# "), self.content(name)) for name in dict(self.outline))]

    def content(self, name: str) -> str:
        """A section's body less its HTML comments."""
        return without_comments(self.section(name)).strip()

    def has_content(self, name: str) -> bool:
        """Whether `content` is not empty."""
        return bool(without_comments("".join(self._lines_of(name))).strip())

    def with_fields(self, **values: object) -> Document:
        """The document with these keys set, or removed where the value is None."""
        document = self
        for key, value in values.items():
            document = document._with_field(key, value)
        return document

    def _with_field(self, key: str, value: object) -> Document:
        start, stop = self._front
        front, newline = self.text[start:stop], newline_of(self.text)
        if any(front[offsets[0] - 1] != "\n" for offsets in self._offsets.values()):
            hint = "put each key at the start of a line of its own"
            raise TaskError(f"the front matter of {self.label} is indented or in braces, so it cannot be written", hint)
        if key in self._offsets:
            key_at, begin, end = self._offsets[key]
            end = max(begin, len(front[:end].rstrip()))
            if value is None:
                front = front[: front.rfind("\n", 0, key_at) + 1] + front[front.index("\n", end) + 1 :]
            else:
                gap = " " if front[begin - 1] in ":\n" else ""
                # Only quotes keep a comment such as `#later` from being read as a part of the name.
                needs_quotes = key == "name" and re.match(r"[ \t]*#\S", front[end:])
                written = json.dumps(value, ensure_ascii=False) if needs_quotes else yaml_value(value)
                front = front[:begin] + gap + written + front[end:]
        elif value is not None:
            front += f"{key}: {yaml_value(value)}{newline}"
        return Document(self.kind, self.text[:start] + front + self.text[stop:], self.label)

    def with_section(self, name: str, body: str) -> Document:
        """The document with this body in the section, which is added in its usual place if it is absent."""
        document = self._having(name)
        span, filled = document._place(name)
        new = [line.rstrip("\r\n") for line in split_lines(_trimmed(body.removeprefix(BOM)))]
        if not filled:
            return document._splice(name, span.start, span.stop, document._padded(span, new))
        # Lines that stay the same at either end keep their own line ends.
        start, stop = filled[0], filled[-1] + 1
        old = [line.rstrip("\r\n") for line in document._lines[start:stop]]
        head = _shared(old, new)
        tail = _shared(old[head:][::-1], new[head:][::-1])
        return document._splice(name, start + head, stop - tail, new[head : len(new) - tail])

    def with_line(self, name: str, line: str) -> Document:
        """The document with one more line at the end of a section."""
        document = self._having(name)
        _, filled = document._place(name)
        if not filled:
            return document.with_section(name, line)
        return document._splice(name, filled[-1] + 1, filled[-1] + 1, [line])

    def _padded(self, span: range, lines: list[str]) -> list[str]:
        return (["", *lines] if lines else []) + ([""] if span.stop < len(self._lines) else [])

    def _place(self, name: str) -> tuple[range, list[int]]:
        """A section's lines, and those of them that are not blank."""
        span, *others = [span for title, span in self.outline if title == name]
        if others:
            raise TaskError(f"{self.label} has more than one {name} section", "merge them by hand")
        return span, [number for number in span if self._lines[number].strip()]

    def _having(self, name: str) -> Document:
        if any(title == name for title, _ in self.outline):
            return self
        order = list(RULES[self.kind].sections)
        later = order[order.index(name) :]
        at = next((span.start - 1 for title, span in self.outline if title in later), len(self._lines))
        gap = [""] if at == len(self._lines) and "".join(self._lines[-1:]).strip() else []
        return self._splice(name, at, at, [*gap, f"{'#' * RULES[self.kind].level} {name}"])

    def _splice(self, name: str, start: int, stop: int, lines: list[str]) -> Document:
        newline = newline_of(self.text)
        before = self.text[: self._body] + "".join(self._lines[:start])
        before += "" if before.endswith(("\r", "\n")) or not lines else newline
        text = before + "".join(line + newline for line in lines) + "".join(self._lines[stop:])
        result = Document(self.kind, text, self.label)
        # A heading added after the text must still be one, or the next write would land inside a fence.
        probe = Document(self.kind, f"{text}\n\n# end\n", self.label)
        titles = [title for title, _ in probe.outline]
        expected = [title for title, _ in self.outline if title != name] + ["# end"]
        if name not in titles or [title for title in titles if title != name] != expected:
            hint = "close every ``` fence and <!-- comment, in the new text and in the file"
            raise TaskError(f"writing {name} would hide or add sections in {self.label}", hint, usage=True)
        return result
