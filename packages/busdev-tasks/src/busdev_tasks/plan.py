"""The checklist of a PLAN.md. Every function keeps the text's BOM and line ends."""

import re
from collections import Counter
from dataclasses import dataclass

from busdev_tasks.errors import TaskError
from busdev_tasks.files.markdown import (
    BOM,
    PASTED_BULLETS,
    SPACE,
    Item,
    blocks,
    checklist,
    newline_of,
    spans,
    split_lines,
)

NOTHING_LEFT = "No open items were found."
_EMPTY_BOX = re.compile(rf"\[{SPACE}\]|\u2610")
_INLINE_CODE = re.compile(r"`[^`]*`")
_PASTED_BULLET = re.compile(rf"{SPACE}*[{PASTED_BULLETS}]{SPACE}")


@dataclass(frozen=True)
class PlanItem:
    """A checklist item, with its continuation lines joined into one."""

    text: str
    checked: bool


def plan_items(text: str) -> list[PlanItem]:
    """The items of a plan, nested ones included, in order."""
    return [PlanItem(item.text, item.checked) for item in _read(text)[2]]


def lacks_checkboxes(text: str) -> bool:
    """Whether a plan has a list, or headings below its title, but no item that could be checked."""
    _, lines, items = _read(text)
    if items or NOTHING_LEFT in text:
        return False
    tokens = blocks(lines)
    titles = [token.tag for token in tokens if token.type == "heading_open"]
    has_list = bool(spans(tokens, "list_item_open")) or any(map(_PASTED_BULLET.match, lines))
    return has_list or titles not in ([], ["h1"])


def _unread_item(text: str) -> int | None:
    """The number of the first line that has an empty checkbox but is in no item, as in a heading or a table."""
    _, lines, items = _read(text)
    skipped = {number for item in items if not item.checked for number in item.own}
    skipped |= {item.start for item in items}
    for span in spans(blocks(lines), "fence", "html_block"):
        # A fence or a comment that is never closed hides all the items below it.
        if re.search(r"```|~~~|-->", "".join(lines[span.start : span.stop])[3:].rstrip()[-3:]):
            skipped.update(span)
    for number, line in enumerate(lines):
        if number not in skipped and _EMPTY_BOX.search(_INLINE_CODE.sub("", line)):
            return number + 1
    return None


def require_readable(text: str) -> None:
    """Raise if a plan lists work that would not count as open."""
    if line := _unread_item(text):
        hint = "begin that line with `- [ ]`, outside any code fence or comment, or put the box in backticks"
        raise TaskError(f"line {line} of the plan has an empty checkbox, but is not a list item", hint)
    if lacks_checkboxes(text):
        raise TaskError("the plan's items have no checkboxes, so none would count as open", "begin each with `- [ ]`")


def unchecked_again(before: str, after: str) -> list[str]:
    """The texts of the items that were checked, and are now open."""
    was, now = (Counter(_key(item.text) for item in plan_items(text) if item.checked) for text in (before, after))
    return [item.text for item in plan_items(after) if not item.checked and _key(item.text) in was - now]


def prune_checked(text: str) -> str:
    """The plan without its checked items. An open child moves up to its checked parent's place."""
    bom, lines, items = _read(text)
    if all(item.checked for item in items):
        require_readable(text)
    shifts: list[int] = []
    for item in items:
        shift = 0
        if item.parent is not None:
            parent = items[item.parent]
            shift = shifts[item.parent] + (max(item.indent - parent.indent, 0) if parent.checked else 0)
        shifts.append(shift)
        for number in item.own:
            if lines[number].strip():
                lines[number] = "" if item.checked else _dedent(lines[number], shift)
    kept: list[str] = []
    for number, line in enumerate(lines):
        doubled_blank = number > 0 and not lines[number - 1] and not line.strip() and not "".join(kept[-1:]).strip()
        if line and not doubled_blank:
            kept.append(line)
    result, newline = "".join(kept), newline_of(text)
    if any(not item.checked for item in items):
        return bom + "".join(line for line in kept if line.strip() != NOTHING_LEFT)
    if NOTHING_LEFT not in result:
        result = (result.rstrip() + newline * 2).lstrip("\r\n") + NOTHING_LEFT + newline
    return bom + result


def restore_checked(before: str, after: str) -> tuple[str, list[str]]:
    """`after` with the checked items of `before` that vanished put back, and the texts of those items."""
    _, old_lines, old_items = _read(before)
    bom, lines, items = _read(after)
    vanished = _vanished(old_items, items)
    if not vanished:
        return after, []
    newline = newline_of(after or before)
    lines = [line if line.endswith(("\r", "\n")) else line + newline for line in lines] + [""]
    survivors = {_key(item.text): item for item in reversed(items)}
    # Each goes in front of the next item that is still there, or else after the last one.
    place = max((item.own[-1] + 1 for item in items), default=len(lines) - 1)
    for item in reversed(old_items):
        if item.start in vanished:
            own = "".join(old_lines[number].rstrip("\r\n") + newline for number in item.own)
            lines[place] = own + lines[place]
        elif survivor := survivors.get(_key(item.text)):
            place = survivor.start
    return bom + "".join(lines), [item.text for item in old_items if item.start in vanished]


def _vanished(old: list[Item], new: list[Item]) -> set[int]:
    """The first lines of the checked items that no new item repeats, or repeats with a note added."""
    spare = Counter(_key(item.text) for item in new)
    unmatched = []
    for item in sorted(old, key=lambda item: item.checked):
        if spare[_key(item.text)] > 0:
            spare[_key(item.text)] -= 1
        elif item.checked:
            unmatched.append(item)
    ticked = {_key(item.text) for item in new if item.checked}
    vanished = set()
    for item in unmatched:
        start = re.compile(re.escape(_key(item.text)) + r"\W")
        if longer := next((key for key in ticked if spare[key] > 0 and start.match(key)), None):
            spare[longer] -= 1
        else:
            vanished.add(item.start)
    return vanished


def _read(text: str) -> tuple[str, list[str], list[Item]]:
    lines = split_lines(text.removeprefix(BOM))
    return (BOM if text.startswith(BOM) else ""), lines, checklist(lines)


def _key(text: str) -> str:
    return text.casefold().rstrip(".")


def _dedent(line: str, width: int) -> str:
    return line[:width].lstrip(" \t") + line[width:]
