"""Tables of test cases: pytest's `parametrize`, `test.each` and Go's table tests."""

import re
from collections.abc import Sequence

# Each ends with the bracket that opens the rows.
_OPENER = re.compile(
    r"""\bparametrize\(\s*(?:"[^"]*"|'[^']*'|\([^()]*\)|\[[^\[\]]*\])\s*,\s*[\[(]|\bids=\[|\.each\(\s*\["""
    r"|^\w*CASES = [\[(]"
    r"|(?:\brange|\b(?:\w*(?i:tests|cases|table)|tt|tcs) :?=) (?:\[\]|map\[string\])"
    r"(?:struct ?\{(?:[^{}]|\{\})*\}|[\w.]+)\{",
    re.MULTILINE,
)
_TOKEN = re.compile(
    r'''"""[\s\S]*?"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`|(?P<comment>(?<!\S)(?:#|//) .*)|\w+|\S'''
)
_END_OF_CALL = re.compile(r"\s*,?\s*(?=\))")

Row = tuple[str, ...]


def without_added_rows(old: Sequence[str], new: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
    """Both files with their tables emptied, if every old row is still there. Otherwise both as they are."""
    old_rest, old_tables = _cut_tables("\n".join(old))
    new_rest, new_tables = _cut_tables("\n".join(new))
    if len(old_tables) == len(new_tables) and all(map(_keeps_rows, old_tables, new_tables)):
        return old_rest.split("\n"), new_rest.split("\n")
    return old, new


def _keeps_rows(old: list[Row], new: list[Row]) -> bool:
    remaining = iter(new)
    return all(row in remaining for row in old)


def _cut_tables(text: str) -> tuple[str, list[list[Row]]]:
    """The text without the rows, and the rows of each table. A formatter may wrap a table as it grows."""
    pieces = []
    tables = []
    position = 0
    while (opener := _OPENER.search(text, position)) and (table := _read_rows(text, opener.end())):
        pieces += [text[position : opener.start()], "".join(opener[0].split())]
        rows, position = table
        tables.append(rows)
        if spacing := _END_OF_CALL.match(text, position):
            position = spacing.end()
    return "".join([*pieces, text[position:]]), tables


def _read_rows(text: str, start: int) -> tuple[list[Row], int] | None:
    """The rows up to the closing bracket, and the position after that bracket. None if there is none."""
    rows: list[list[str]] = [[]]
    depth = 0
    for token in _TOKEN.finditer(text, start):
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
        if depth < 0:
            return [tuple(row) for row in rows if row], token.end()
        if token[0] == "," and depth == 0:
            rows.append([])
        elif not token["comment"]:
            rows[-1].append(token[0])
    return None
