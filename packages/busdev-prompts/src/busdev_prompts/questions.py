"""Finds the `QUESTION:` or `BLOCKED:` with which an agent's answer may end."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

_MARKER = re.compile(
    r"""\ {0,3}(?P<heading>\#{1,6}\ +)?(?:[\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]+\ *)?(?P<open>[*_]{0,3})
    (?P<word>question|blocked)(?P<close>[*_]{0,3})(?:\ ?(?P<colon>[:\uff1a])|\s*$)""",
    re.IGNORECASE | re.VERBOSE,
)
_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})(.*)")
_QUOTE_TAG = re.compile(r"\s*<(quoted[\w-]*|blockquote|pre)>")
_HEADING = re.compile(r" {0,3}#{1,6} ")
# A list item, a table, a quotation, or what is indented under one.
_DETAIL = re.compile(r"\s{2}|\t|[-*+] |[|>]|[*_]*(?:option )?\(?(?:\d+|[a-z])[.):]", re.IGNORECASE)
_NOTHING = re.compile(r"\W*(none|no|nothing|n/a|no questions?|not blocked|false|0)?\W*", re.IGNORECASE)


class AgentQuestion(NamedTuple):
    kind: Literal["question", "blocked"]
    text: str
    # What the agent said before it.
    report: str


def question_in(answer: str) -> AgentQuestion | None:
    """The question that ends an answer, with the choices that follow it. A marker in quoted text is none."""
    lines = answer.removeprefix("\ufeff").replace("\r\n", "\n").rstrip().split("\n")
    own = list(_own_words(lines))
    found = None
    for number in reversed(range(len(lines))):
        marker = _MARKER.match(own[number])
        if marker is None or not _is_meant(marker, starts_paragraph=number == 0 or not own[number - 1].strip()):
            continue
        first = _after_marker(marker)
        # Questions in a row are asked together.
        end = found[0] if found else len(lines)
        if _NOTHING.fullmatch("\n".join([first, *lines[number + 1 : end]])):
            break
        if not _ends_the_answer(own[number + 1 : end], stands_alone=not first):
            break
        found = number, marker
    if found is None:
        return None
    number, marker = found
    text = "\n".join([_after_marker(marker), *lines[number + 1 :]]).strip()
    kind: Literal["question", "blocked"] = "blocked" if marker["word"].lower() == "blocked" else "question"
    return AgentQuestion(kind, text, "\n".join(lines[:number]).rstrip())


def _own_words(lines: Sequence[str]) -> Iterator[str]:
    """Each line, with a `>` for one that is part of a code block or of a quoted block."""
    fence = ""
    tag = ""
    for line in lines:
        found = _FENCE.fullmatch(line)
        if fence:
            if found and found[1].startswith(fence) and not found[2].strip():
                fence = ""
        elif tag:
            if f"</{tag}>" in line:
                tag = ""
        elif found:
            fence = found[1]
        elif (opening := _QUOTE_TAG.match(line)) and f"</{opening[1]}>" not in line:
            tag = opening[1]
        else:
            yield line
            continue
        yield ">"


def _is_meant(marker: re.Match[str], *, starts_paragraph: bool) -> bool:
    """A plain "Blocked: 3" among other lines is a row of a report."""
    stands_out = bool(marker["heading"] or marker["word"].isupper())
    return stands_out or (starts_paragraph and bool(marker["colon"] or marker["open"]))


def _after_marker(marker: re.Match[str]) -> str:
    """The rest of its line, without the end of the marker's emphasis."""
    rest = marker.string[marker.end() :]
    if marker["open"] and not marker["close"]:
        rest = rest.replace(marker["open"][::-1], "", 1)
    return rest.strip()


def _ends_the_answer(following: Sequence[str], *, stands_alone: bool) -> bool:
    """Choices may follow a question, and a closing word. Any other paragraph means that the agent went on."""
    if any(_HEADING.match(line) for line in following):
        return False
    if stands_alone:
        return True
    paragraphs = re.split(r"\n\s*\n", "\n".join(["", *following]).rstrip())
    has_choices = any(_DETAIL.match(line) for line in following)
    prose = [
        text for text in paragraphs[1:] if not (_DETAIL.match(text) or text.partition("\n")[0].endswith((":", "?")))
    ]
    return len(prose) <= has_choices
