"""Which lines a change really wrote, as opposed to those that it moved or in which it renamed something."""

from collections import Counter
from collections.abc import Mapping
from difflib import SequenceMatcher
from typing import NamedTuple

from busdev_toolchains.syntax.inline import find_tests
from busdev_toolchains.syntax.source import Edit, Source, replacing, walk


class Line(NamedTuple):
    """A line of code, numbered from 0, without spaces and comments. Its shape has no identifiers either."""

    number: int
    text: str
    shape: str


def code_lines(source: Source) -> list[Line]:
    """The lines that have code other than brackets, and are no inline tests."""
    spans = [Edit(test.start, test.end, "") for test in find_tests(source)]
    names = []
    for node in walk(source.root):
        kind = node.kind()
        if "comment" in kind:
            spans.append(replacing(node, ""))
        elif kind.endswith(source.language.identifiers) and node.is_leaf():
            names.append(replacing(node, "_"))
    blanks = [Edit(start, end, "\n" * source.text.count("\n", start, end)) for start, end, _ in spans]
    texts = source.edited(blanks).split("\n")
    shapes = source.edited([*blanks, *names]).split("\n")
    lines = []
    for number, (text, shape) in enumerate(zip(texts, shapes, strict=True)):
        if text.strip(" \t\r()[]{},;"):
            lines.append(Line(number, "".join(text.split()), "".join(shape.split())))
    return lines


def new_lines(old: Mapping[str, list[Line]], new: Mapping[str, list[Line]]) -> dict[str, set[int]]:
    """The numbers of each file's new lines. Each removed line, of any file, accounts for one added line."""
    removed: list[Line] = []
    added: list[tuple[str, Line]] = []
    for path in sorted({*old, *new}):
        before = old.get(path, [])
        after = new.get(path, [])
        matcher = SequenceMatcher(None, [line.text for line in before], [line.text for line in after])
        for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
            if tag != "equal":
                removed += before[old_start:old_end]
                added += [(path, line) for line in after[new_start:new_end]]
    texts = Counter(line.text for line in removed)
    shapes = Counter(line.shape for line in removed)
    not_moved = []
    for path, line in added:
        if texts[line.text] > 0:
            texts[line.text] -= 1
            shapes[line.shape] -= 1
        else:
            not_moved.append((path, line))
    found: dict[str, set[int]] = {}
    for path, line in not_moved:
        shapes[line.shape] -= 1
        if shapes[line.shape] < 0:
            found.setdefault(path, set()).add(line.number)
    return found
