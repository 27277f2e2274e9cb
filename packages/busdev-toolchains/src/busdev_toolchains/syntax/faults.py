"""The small faults that can be put into a file.

A test that asserts nothing notices a crash or a hang too, so faults that mostly cause those are left out.
"""

import re
from collections.abc import Iterator
from enum import IntEnum
from itertools import takewhile
from typing import NamedTuple

from ast_grep_py import SgNode

from busdev_toolchains.syntax.bodies import child_of, field_text
from busdev_toolchains.syntax.inline import find_tests
from busdev_toolchains.syntax.languages import Language
from busdev_toolchains.syntax.source import Edit, Source, replacing, walk

_OPPOSITES = {"==": "!=", "===": "!==", "<": ">=", ">": "<=", "in": "not in", "is": "is not"}
_FLIPPED = _OPPOSITES | {second: first for first, second in _OPPOSITES.items()}
_LOGIC = {"and": "or", "or": "and", "&&": "||", "||": "&&"}
# Nothing becomes a subtraction or a division, which can overflow or divide by zero.
_ARITHMETIC = {"+": "*", "-": "+", "*": "+", "/": "*", "//": "*", "%": "*"}
_BOOLEANS = {"true": "false", "false": "true", "True": "False", "False": "True"}
_CRASH = re.compile(r"\b(?:raise|throw|panic|unreachable|abort|exit|Exit|Fatal\w*)\b")
_GUARD = re.compile(r"\b(?:None|null|NULL|nullptr|nil|undefined|typeof|__name__)\b")
_ASSERTION = re.compile(r"(?:\w+\.)?(?:debug_)?assert")
_VERSION_NAME = re.compile(r"(?:(?<![A-Za-z])(?:version|VERSION)|Version)\w*\W*(?::[^=]*)?[=:](?!=)|^\s*__\w+__\s*=")
_VERSION = re.compile(r"\W*v?\d+\.\d+")
# A call, an update such as `+=`, or a raise. A plain assignment may be what defines a name.
_DROPPABLE = re.compile(r"(?:raise|throw)\b|(?:await )?(?:[\w.:\[\]$@]|->)+(?:\(|\+\+|--|\s*[-+*|]=)")
_NEEDED_OR_UNSEEN = re.compile(
    r"super\b|parent::|(?:[\w.$@]|->)*"
    r"\b(?i:log|logger|logging|console\.debug|r?(?:un)?lock|acquire|release|done|close|wg|resolve|next)\b"
)


class Kind(IntEnum):
    """The kinds of fault, from the likeliest to be noticed by an assertion."""

    BODY = 0
    COMPARISON = 1
    OPERATOR = 2
    CONSTANT = 3
    STATEMENT = 4


class Fault(NamedTuple):
    """An edit at a line that is numbered from 0. `function` is where the function around it starts, or -1."""

    kind: Kind
    line: int
    function: int
    description: str
    edit: Edit


_Found = tuple[Kind, str, Edit]


def faults(source: Source, code: set[int], new: set[int]) -> Iterator[Fault]:
    """The faults in the `new` lines, which are some of the file's lines of `code`."""
    language = source.language
    tests = find_tests(source)

    def is_left_alone(node: SgNode) -> bool:
        start = node.range().start.index
        if node.kind() in language.untouched or "comment" in node.kind() or new.isdisjoint(_lines(node)):
            return True
        return node.parent() is not None and any(test.start <= start < test.end for test in tests)

    for node in walk(source.root, is_left_alone):
        line = node.range().start.line
        if node.kind() in language.functions:
            found = _emptied(language, node, code, new)
        elif node.kind() in language.operations:
            found = _operation(language, node, new)
        elif line in new:
            found = _constant(language, node) or _dropped(source, node)
        else:
            continue
        if found and (found[0] == Kind.BODY or not _is_risky(language, node)):
            kind, description, edit = found
            owners = (one for one in [node, *node.ancestors()] if one.kind() in language.functions)
            function = next((owner.range().start.index for owner in owners), -1)
            if kind != Kind.BODY:
                line = source.text.count("\n", 0, edit.start)
            yield Fault(kind, line, function, description, edit)


def _lines(node: SgNode) -> range:
    place = node.range()
    return range(place.start.line, place.end.line + 1)


def _emptied(language: Language, function: SgNode, code: set[int], new: set[int]) -> _Found | None:
    """Only if most of the function is new: otherwise a test of its old lines would notice."""
    body = language.body_of(function)
    if body is None:
        return None
    lines = [line for line in _lines(function) if line in code]
    is_mostly_new = 2 * sum(line in new for line in lines) > len(lines)
    if is_mostly_new and (text := language.emptied_body(function, body)):
        identifier = function.field("name") or child_of(function, "simple_identifier")
        name = identifier.text() if identifier else field_text(function, "declarator").partition("(")[0]
        return Kind.BODY, f"emptied the body of {name or 'a function'}", replacing(body, text)
    return None


def _operation(language: Language, node: SgNode, new: set[int]) -> _Found | None:
    parts = [child for child in node.children() if "comment" not in child.kind()]
    if len(parts) < 3 or parts[1].range().start.line not in new:
        return None
    left, operator, *_, right = parts
    symbol = operator.text()
    parent = node.parent()
    is_returned = parent is not None and parent.kind().startswith("return")
    if _GUARD.search(node.text()) and not (is_returned and symbol in _FLIPPED):
        return None
    if symbol in _FLIPPED and (language.crashes_on_wrong_type or symbol != "in"):
        return Kind.COMPARISON, f"changed `{symbol}` to `{_FLIPPED[symbol]}`", replacing(operator, _FLIPPED[symbol])
    swapped = _LOGIC.get(symbol) or _ARITHMETIC.get(symbol)
    # In `x and x.y`, the left side guards the right.
    if swapped is None or (symbol in _LOGIC and left.text().removeprefix("not ").lstrip("!") in right.text()):
        return None
    kinds = {left.kind(), right.kind()}
    if symbol in _ARITHMETIC:
        may_crash = language.crashes_on_wrong_type and right.kind() not in language.numbers
        if may_crash or not kinds.isdisjoint([*language.strings, "list"]):
            rest = Edit(left.range().end.index, node.range().end.index, "")
            return Kind.OPERATOR, f"dropped `{symbol}` and its right side", rest
    return Kind.OPERATOR, f"changed `{symbol}` to `{swapped}`", replacing(operator, swapped)


def _constant(language: Language, node: SgNode) -> _Found | None:
    is_string = node.kind() in language.strings
    if not node.is_named() or not (
        is_string or node.kind() in (*language.numbers, *_BOOLEANS, "boolean", "boolean_literal")
    ):
        return None
    text = node.text()
    around = _statement_around(language, node)
    if any(one.kind() in language.subscripts or _VERSION_NAME.search(one.text().partition("\n")[0]) for one in around):
        return None
    if is_string:
        return _changed_string(language, node, around)
    if text in _BOOLEANS:
        changed = _BOOLEANS[text]
    elif number := re.fullmatch(r"(0|[1-9][\d_]{0,17}?)((?:\.\d+)?(?:_?[iuf](?:\d+|size))?)", text):
        changed = f"{int(number[1].replace('_', '')) + 1}{number[2]}"
    else:
        return None
    return Kind.CONSTANT, f"changed `{text}` to `{changed}`", replacing(node, changed)


def _changed_string(language: Language, node: SgNode, around: list[SgNode]) -> _Found | None:
    """Not a docstring, and not a key or an argument, which often names something that must exist."""
    if not around or not node.children() or around[0].kind() in language.statements or _VERSION.match(node.text()):
        return None
    if any(one.kind() in language.arguments for one in around):
        return None
    if node.text() in (field_text(around[0], "key"), field_text(around[0], "source")):
        return None
    end = node.children()[-1].range().start.index
    return Kind.CONSTANT, "added a letter to a string", Edit(end, end, "x")


def _statement_around(language: Language, node: SgNode) -> list[SgNode]:
    """The nodes around this one, from the nearest up to its statement."""
    outer = (*language.blocks, *language.functions, *language.test_scopes)
    return list(takewhile(lambda one: one.kind() not in outer, node.ancestors()[:-1]))


def _dropped(source: Source, node: SgNode) -> _Found | None:
    language = source.language
    parent = node.parent()
    if node.kind() not in language.statements or parent is None or parent.kind() not in language.blocks:
        return None
    start, end, _ = replacing(node, "")
    text = source.text[start:end]
    starts_its_line = not source.text[source.text.rfind("\n", 0, start) + 1 : start].strip()
    if not starts_its_line or not _DROPPABLE.match(text) or _NEEDED_OR_UNSEEN.match(text):
        return None
    # The statement may be what ends the loop.
    if any(_has_condition(language, one) for one in node.ancestors()):
        return None
    return Kind.STATEMENT, "dropped a statement", Edit(start, end, language.dropped % text)


def _has_condition(language: Language, node: SgNode) -> bool:
    """Whether this is a loop that does not simply go through a collection."""
    return node.kind() in language.loops and all(child.kind() != "range_clause" for child in node.children())


def _is_risky(language: Language, node: SgNode) -> bool:
    """Whether the node is part of an assertion, of a loop's header, or of a condition that leads to a crash."""
    for outer in _statement_around(language, node):
        if outer.kind() in language.loops or _ASSERTION.match(outer.text()):
            return True
        if outer.kind() in language.conditionals and _CRASH.search(outer.text()):
            return True
    return False
