"""What can be told of tests from their text and its indentation, in any language."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from busdev_tasks.evidence.tables import without_added_rows
from busdev_tasks.files.state import digest

_LARGEST_SOURCE = 1024 * 1024
_DEFINITION = re.compile(
    r"\s*(?:(?:export|pub|async|public|private|static)\s+)*(?:def|class|func|fn|function|void)\s+(?P<name>\w+)"
    r"""|\s*(?:await\s+)?(?:test|it|describe|suite|context|Deno\.test|t\.step|t\.Run|t\.test|@test)(?:\.\w+)*[( ]\s*"""
    r"""(?P<quote>["'`])(?P<title>.*?)(?P=quote)\s*(?:,|do\b|\{)"""
    r"|\s*(?P<shell>\w+)\s*\(\)\s*\{"
)
_DECORATOR = re.compile(r"\s*(?:@(?!test\b)|#\[)")
_IMPORT = re.compile(r"""(?:import|from|use|require)\b|(?:const|let|var)\b.*\brequire\(""")
_COMMENT = re.compile(r"\s*(?:$|#(?![\[!])|//(?!go:build| ?\+build))")
# Any of these changes how the tests around it run.
_TAKES_OVER = re.compile(
    r"(?i:\b_?exit\s*\(\s*0?\s*\))|^[ \t]*exit(?: 0)?[ \t]*$|\bfunc (?:TestMain|init)\(|\bdef pytest_\w+|\bautouse\b"
    r"|\bdef (?:setUp|setup_)\w*\(",
    re.MULTILINE,
)


class Definition(NamedTuple):
    """A function, a class or a test, with the lines that it covers from its first decorator on."""

    name: str
    lines: range
    is_test: bool


def lines_of(data: bytes | None) -> list[str]:
    """A file's lines, numbered as git numbers them. Bytes that are no text survive a round trip."""
    text = (data or b"").decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n")
    return text.removesuffix("\n").split("\n") if text else []


def source_lines(data: bytes | None) -> list[str]:
    """As `lines_of`, but data, or a file too large to be anyone's tests, is one line that changes when it does."""
    if data and (len(data) > _LARGEST_SOURCE or b"\0" in data):
        return [digest(data)]
    return lines_of(data)


def bytes_of(lines: Sequence[str]) -> bytes:
    """The inverse of `lines_of`."""
    return "".join(f"{line}\n" for line in lines).encode(errors="surrogateescape")


def indent_of(line: str) -> int:
    """The width of a line's indentation."""
    return len(line) - len(line.lstrip())


def definitions(lines: Sequence[str]) -> list[Definition]:
    """Every definition, outer ones first. A name has those of the definitions around it in front."""
    found: list[Definition] = []
    around: list[Definition] = []
    for number, line in enumerate(lines):
        if match := _DEFINITION.match(line):
            while around and number not in around[-1].lines:
                around.pop()
            own = match["name"] or match["shell"] or match["title"]
            span = range(_first_decorator(lines, number), block_end(lines, number))
            marked = any("test]" in lines[above] for above in range(span.start, number))
            is_test = marked or match["title"] is not None or own.lower().startswith("test")
            found.append(Definition(f"{around[-1].name}/{own}" if around else own, span, is_test))
            around.append(found[-1])
    return found


def block_end(lines: Sequence[str], start: int) -> int:
    """The line after the block that opens at `start`: all that is indented further, and its closing brackets."""
    depth, end = indent_of(lines[start]), start + 1
    for number in range(start + 1, len(lines)):
        text = lines[number].strip()
        closes = indent_of(lines[number]) == depth and (text[:1] in ")]}" or text == "end")
        if text and indent_of(lines[number]) <= depth and not closes:
            break
        end = number + 1 if text else end
    return end


def only_adds(old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether `new` has the tests of `old` as they were, and nothing added that could change how they run."""
    if takes_over(old, new):
        return False
    before, after = map(_substance, without_added_rows(old, without_new_definitions(old, new)))
    if not _imported(old) <= _imported(new) or after[: len(before)] != before:
        return False
    # Lines at the end, as in a script, come too late for the tests above, unless they name one.
    known = {definition.name for definition in definitions(old)}
    return known.isdisjoint(word for line in after[len(before) :] for word in re.findall(r"\w+", line)[:2])


def takes_over(old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether something was added that ends the run early, or that the runner calls around every test."""
    return len(_TAKES_OVER.findall("\n".join(new))) > len(_TAKES_OVER.findall("\n".join(old)))


def without_new_definitions(old: Sequence[str], new: Sequence[str]) -> list[str]:
    """`new` less the tests and helpers that `old` has no namesake of."""
    known = {definition.name for definition in definitions(old)}
    every = definitions(new)
    tests = {one.name for one in every if one.is_test}
    # A helper inside a test that was there before is a part of that test.
    added = (
        one for one in every if one.name not in known and (one.is_test or one.name.rpartition("/")[0] not in tests)
    )
    dropped = {number for definition in added for number in definition.lines}
    return [line for number, line in enumerate(new) if number not in dropped]


def edits_alone(old: Sequence[str], new: Sequence[str]) -> list[str] | None:
    """`old` with only its own tests changed. None if one has gone, since a new test may stand in for it."""
    if {one.name for one in definitions(old)} - {one.name for one in definitions(new)}:
        return None
    rest = without_new_definitions(old, new)
    imports, old_imports = set(_import_lines(rest)), [old[number] for number in _import_lines(old)]
    place = min(imports, default=0)
    return [*rest[:place], *old_imports, *(rest[n] for n in range(place, len(rest)) if n not in imports)]


def definition_differs(old: Sequence[str], new: Sequence[str], names: Sequence[str]) -> bool | None:
    """Whether a test differs, given its name after those of its suites. None if neither file defines it."""
    wanted = "/".join(["", *names]).replace(" ", "_")
    versions = []
    for lines in (old, new):
        # Go spells a space in a test's name as an underscore.
        matches = [one for one in definitions(lines) if wanted.endswith(f"/{one.name}".replace(" ", "_"))]
        versions.append([(one.name, _substance(lines[one.lines.start : one.lines.stop])) for one in matches])
    fullest = max((name for version in versions for name, _ in version), key=len, default=None)
    if fullest is None:
        return None
    before, after = ([text for name, text in version if name == fullest] for version in versions)
    return before != after


def _first_decorator(lines: Sequence[str], opener: int) -> int:
    first, depth = opener, indent_of(lines[opener])
    for number in range(opener - 1, -1, -1):
        line = lines[number]
        if indent_of(line) == depth and _DECORATOR.match(line):
            first = number
        elif not line.strip() or (indent_of(line) <= depth and line.strip()[0] not in ")]"):
            break
    return first


def _import_lines(lines: Sequence[str]) -> Iterator[int]:
    for number, line in enumerate(lines):
        if _IMPORT.match(line) and not indent_of(line):
            yield from range(number, block_end(lines, number))


def _imported(lines: Sequence[str]) -> set[str]:
    """The names that are imported, each with the one that it stands for, if that is another."""
    text = "\n".join(lines[number] for number in _import_lines(lines))
    return set(re.findall(r"(?:\w+(?: as |: ))?\w+", text))


def _substance(lines: Sequence[str]) -> list[str]:
    imports = set(_import_lines(lines))
    return [line.rstrip() for number, line in enumerate(lines) if number not in imports and not _COMMENT.match(line)]
