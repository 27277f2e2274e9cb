"""One file's patch as rows with syntax colours, a page at a time."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, islice
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from markupsafe import Markup, escape
from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Token

from busdev_web.visible import visible

PAGE_ROWS = 150
_PAGE_CHARACTERS, _LINE_CHARACTERS = 8000, 2000
_HUNK = re.compile(r"@@ -(\d+)\S* \+(\d+)")
_KINDS = {"+": "add", "-": "del", " ": "same", "": "same"}
# The first that a token belongs to gives its CSS class.
_COLOURS = (
    (Token.Comment, "c"),
    (Token.String, "s"),
    (Token.Number, "n"),
    (Token.Keyword, "k"),
    (Token.Operator.Word, "k"),
    (Token.Name.Function, "f"),
    (Token.Name.Class, "f"),
    (Token.Name.Decorator, "f"),
    (Token.Name.Tag, "k"),
    (Token.Name.Builtin, "n"),
    (Token.Name.Attribute, "n"),
    (Token.Generic.Heading, "f"),
    (Token.Generic.Subheading, "f"),
)


class Row(NamedTuple):
    # add, del, same, hunk or note
    kind: str
    old: int | None
    new: int | None
    text: str


class Patch(NamedTuple):
    rows: list[Row]
    added: int
    removed: int
    # The row at which the next page begins, and how many are left from there.
    next: int
    left: int
    # What git says besides, such as that the file is binary or has a new mode.
    notes: list[str]


def page_of(patch: bytes, path: str, start: int = 0, limit: int = PAGE_ROWS) -> Patch:
    head, mark, body = patch.decode(errors="replace").partition("\n@@")
    body = mark + body
    lines, rows, characters = body.split("\n")[1:-1], [], 0
    for row in islice(_rows(lines), start, start + limit):
        cut = len(row.text) - _LINE_CHARACTERS
        text = visible(row.text[:_LINE_CHARACTERS]) + f" … and {cut:,} more characters" * (cut > 0)
        rows.append(row._replace(text=text))
        if (characters := characters + len(text)) > _PAGE_CHARACTERS:
            break
    notes = [line for line in head.split("\n") if line.startswith(("old mode", "new mode", "new file mode 12"))]
    notes += ["A binary file."] * ("\nBinary files " in head)
    end = start + len(rows)
    coloured = _coloured(rows, PurePosixPath(path).name)
    return Patch(coloured, body.count("\n+"), body.count("\n-"), end, max(0, len(lines) - end), notes)


def _rows(lines: list[str]) -> Iterator[Row]:
    old = new = 0
    for line in lines:
        if hunk := _HUNK.match(line):
            old, new = int(hunk[1]), int(hunk[2])
            yield Row("hunk", None, None, line)
        elif kind := _KINDS.get(line[:1]):
            yield Row(kind, None if kind == "add" else old, None if kind == "del" else new, line[1:])
            old, new = old + (kind != "add"), new + (kind != "del")
        else:
            yield Row("note", None, None, line)


def _coloured(rows: list[Row], name: str) -> list[Row]:
    """Each side of a hunk is read as one text, so that a string or a comment can span lines."""
    if (lexer := _lexer(name)) is None:
        return rows
    found = list(rows)
    for is_code, group in groupby(range(len(rows)), lambda number: rows[number].kind != "hunk"):
        numbers = list(group) if is_code else []
        for side in ("del", "add"):
            mine = [number for number in numbers if rows[number].kind in (side, "same")]
            if not any(rows[number].kind == side for number in mine) and side == "del":
                continue
            for number, html in zip(mine, _marked(lexer, [rows[number].text for number in mine]), strict=False):
                found[number] = rows[number]._replace(text=html)
    return found


def _marked(lexer: Any, lines: list[str]) -> list[Markup]:
    source = "\n".join(lines) + "\n"
    tokens = list(lexer.get_tokens(source))
    if "".join(text for _, text in tokens) != source:  # A reviewer must see the text as it is.
        return list(map(escape, lines))
    parts = []
    for colour, group in groupby(tokens, lambda token: _colour(token[0])):
        html = str(escape("".join(text for _, text in group)))
        start = f'<span class="{colour}">'
        parts.append(start + html.replace("\n", f"</span>\n{start}") + "</span>" if colour else html)
    return list(map(Markup, "".join(parts).split("\n")))


@lru_cache(maxsize=256)
def _colour(kind: Any) -> str:
    return next((colour for family, colour in _COLOURS if kind in family), "")


@lru_cache(maxsize=1024)
def _lexer(name: str) -> Any:
    found = find_lexer_class_for_filename(name)
    return found and found(stripnl=False)
