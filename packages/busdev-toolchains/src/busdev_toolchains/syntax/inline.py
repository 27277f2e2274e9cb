"""Tests that lie inside a source file, as in Rust and with Vitest."""

from collections.abc import Iterator
from typing import NamedTuple

from ast_grep_py import SgNode

from busdev_toolchains.syntax.bodies import field_text
from busdev_toolchains.syntax.languages import language_of
from busdev_toolchains.syntax.source import Edit, Source, parse

# The headers of the modules around an item.
Scope = tuple[str, ...]


class InlineTest(NamedTuple):
    """An item that only tests use, with its attributes and the comments above it."""

    scope: Scope
    name: str
    start: int
    end: int
    text: str


def inline_tests(path: str, data: bytes | None) -> str:
    """The text of the tests that a source file holds, or "" if there are none."""
    source = _parse_if_marked(path, data)
    if source is None:
        return ""
    return "".join(f"{test.text}\n" for test in find_tests(source))


def with_tests_of(path: str, code: bytes | None, tests: bytes | None) -> bytes | None:
    """The file `code` with its inline tests replaced by those of the file `tests`.

    A test is left out if `code` lacks the module around it.
    """
    source = parse(path, code)
    if source is None:
        return code
    donor = _parse_if_marked(path, tests)
    incoming = find_tests(donor) if donor else []
    newline = "\r\n" if "\r\n" in source.text else "\n"
    edits = []
    for test in find_tests(source):
        namesake = next((other for other in incoming if (other.scope, other.name) == (test.scope, test.name)), None)
        if namesake:
            incoming.remove(namesake)
        edits.append(Edit(test.start, test.end, namesake.text.replace("\n", newline) if namesake else ""))
    ends = {scope: end for scope, _, end in _scopes(source, source.root, (), len(source.text))}
    for test in incoming:
        if test.scope in ends:
            edits.append(Edit(ends[test.scope], ends[test.scope], f"\n{test.text}\n".replace("\n", newline)))
    return source.saved(edits)


def find_tests(source: Source) -> list[InlineTest]:
    """The outermost inline tests, in the file's order."""
    found = []
    for scope, block, _ in _scopes(source, source.root, (), len(source.text)):
        for first, item, is_test in _items(source, block):
            if is_test:
                start = len(source.text[: first.range().start.index].rstrip(" \t"))
                end = item.range().end.index
                text = source.text[start:end].replace("\r\n", "\n")
                found.append(InlineTest(scope, _header(item), start, end, text))
    return sorted(found, key=lambda test: test.start)


def _parse_if_marked(path: str, data: bytes | None) -> Source | None:
    language = language_of(path)
    if language and language.test_marker and data and language.test_marker.search(data.decode(errors="replace")):
        return parse(path, data)
    return None


def _scopes(source: Source, block: SgNode, scope: Scope, end: int) -> Iterator[tuple[Scope, SgNode, int]]:
    """Each block of code that may hold tests, and the position at which to add one."""
    yield scope, block, end
    for _, item, is_test in _items(source, block):
        if not is_test and item.kind() in source.language.test_scopes and (body := item.field("body")):
            yield from _scopes(source, body, (*scope, _header(item)), body.range().end.index - 1)


def _items(source: Source, block: SgNode) -> Iterator[tuple[SgNode, SgNode, bool]]:
    """For each item: its first attribute or doc comment, the item, and whether it is a test."""
    marker = source.language.test_marker
    leading: list[SgNode] = []
    for node in block.children():
        if "comment" in node.kind():
            if node.field("outer"):
                leading.append(node)
            continue
        leading.append(node)
        if node.kind() not in source.language.attributes:
            yield leading[0], node, bool(marker and any(marker.match(part.text()) for part in leading))
            leading = []


def _header(item: SgNode) -> str:
    names = [field_text(item, field) for field in ("name", "trait", "type", "argument")]
    return " ".join([item.kind(), *names])
