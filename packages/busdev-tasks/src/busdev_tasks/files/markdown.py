"""Where headings, code fences and checklist items lie in a Markdown text, by line number."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.token import Token

BOM = "\ufeff"
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
# Any space within a line, such as the no-break space that Option-Space types.
SPACE = r"[^\S\r\n]"
# What editors and word processors put in place of a dash.
PASTED_BULLETS = "\u2022\u25e6\u2023\u25aa\u25cf\u25cb\u00b7\u2013\u2014"
_ITEM = re.compile(
    rf"""(?P<indent>(?:{SPACE}|>)*+)
    (?:
        (?:[-*+{PASTED_BULLETS}]|\d{{1,9}}[.)]){SPACE}*+ \\?\[{SPACE}*+(?P<mark>[^\]\d\r\n\\]?){SPACE}*+\\?\](?![(\[])
        | \[(?P<bare_mark>{SPACE}|[xX])\](?![(\[:])
        | (?:[-*+{PASTED_BULLETS}]{SPACE}*+)?(?P<ballot_box>[\u2610-\u2612])
    )""",
    re.VERBOSE,
)
_CHECKED = ("x", "X", "\u2611", "\u2612")


class Item(NamedTuple):
    """A checklist item. `own` is its lines less those of the items nested in it; `parent` indexes the list."""

    start: int
    indent: int
    checked: bool
    text: str
    own: tuple[int, ...]
    parent: int | None


def split_lines(text: str) -> list[str]:
    """The lines with their ends, split only where Markdown splits them."""
    return _LINE.findall(text)


def newline_of(text: str) -> str:
    """The line end that a text uses."""
    found = re.search(r"\r\n|\r|\n", text)
    return found.group() if found else "\n"


def blocks(lines: Sequence[str]) -> list[Token]:
    """The block tokens of these lines."""
    return _parser().parse("".join(lines))


def spans(tokens: Sequence[Token], *types: str) -> list[range]:
    """The lines that each token of these types covers."""
    return [range(*token.map) for token in tokens if token.type in types and token.map]


def without_comments(text: str) -> str:
    """The text less its HTML comments. One that is never closed is kept."""
    head, *rest = text.split("<!--")
    return head + "".join(part.partition("-->")[2] if "-->" in part else "<!--" + part for part in rest)


def prose(lines: Sequence[str]) -> str:
    """The lines that are outside code fences and comments."""
    literal = {number for span in spans(blocks(lines), "fence", "html_block") for number in span}
    return "".join(line for number, line in enumerate(lines) if number not in literal)


def one_line(text: str) -> str:
    """The text on one line, with nothing that a terminal or a YAML parser would act on."""
    return " ".join(printable(text).split())


def printable(text: str) -> str:
    """The text less colour codes and control characters, but for tabs and line feeds."""
    text = re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", text)
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", " ", text)


def checklist(lines: Sequence[str]) -> list[Item]:
    """The checklist items outside code fences and comments, in order. Only `[x]` is checked; `[-]` is open."""
    if not any(map(_ITEM.match, lines)):
        return []
    tokens = blocks(lines)
    literal = {number for span in spans(tokens, "fence", "html_block") for number in span}
    # An item that is indented oddly is only a line of a paragraph to Markdown, but it is still an item to its author.
    ends = {number: span.stop for span in spans(tokens, "paragraph_open") for number in span}
    ends |= {span.start: span.stop for span in spans(tokens, "list_item_open")}
    marks = {n: mark for n, line in enumerate(lines) if n not in literal and (mark := _ITEM.match(line))}
    own: dict[int, list[int]] = {start: [] for start in marks}
    parents: dict[int, int | None] = {}
    stack: list[int] = []
    for number in range(len(lines)):
        while stack and number >= ends.get(stack[-1], stack[-1] + 1):
            stack.pop()
        if number in marks:
            parents[number] = stack[-1] if stack else None
            stack.append(number)
        if stack:
            own[stack[-1]].append(number)
    position: dict[int | None, int] = {start: index for index, start in enumerate(marks)}
    items = []
    for start, mark in marks.items():
        while not lines[own[start][-1]].strip():
            own[start].pop()
        text = " ".join("".join(lines[number] for number in own[start])[mark.end() :].split())
        checked = (mark["mark"] or mark["bare_mark"] or mark["ballot_box"]) in _CHECKED
        items.append(Item(start, len(mark["indent"]), checked, text, tuple(own[start]), position.get(parents[start])))
    return items


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import html_block

    def comment(state: StateBlock, start: int, end: int, silent: bool) -> bool:
        # Other HTML would swallow a heading that follows it with no blank line between.
        opens = state.src.startswith("<!--", state.bMarks[start] + state.tShift[start])
        return opens and html_block(state, start, end, silent)

    parser = MarkdownIt("commonmark").disable(["code", "lheading", "reference", "inline", "text_join"])
    parser.block.ruler.at("html_block", comment, {"alt": ["paragraph", "reference", "blockquote"]})
    parser.parse("warm")  # Its rule tables fill on first use, which is not safe from several threads.
    return parser
