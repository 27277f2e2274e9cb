"""Words and numbers as people read them."""

from __future__ import annotations

import re
from collections.abc import Iterable

TAIL_LIMIT = 16_000
_CONTROL = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"  # colour and cursor movement
    r"|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?"  # titles, links and the clipboard
    r"|\x1b[ -/]*[0-~]"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f]"
)

_OUTCOMES = {"ok": "done", "paused": "waiting"} | dict.fromkeys(("outage", "killed", "interrupted"), "stopped")


def outcome_word(status: str) -> str:
    """The word for a stored status in every message. What has "stopped" can go on, and what is "cancelled" cannot."""
    return _OUTCOMES.get(status, status)


def plain(text: str) -> str:
    """`text` with nothing in it that a terminal would act on."""
    return _CONTROL.sub("", text)


def one_line(text: str, limit: int = 200) -> str:
    """`text` on one line of at most `limit` characters."""
    text = text[: limit * 20]
    line = " ".join((text if text.isprintable() else plain(text)).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def plural(count: int, noun: str) -> str:
    """`1 file`, `2 files`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Iterable[str], limit: int = 20) -> str:
    """Names on one line, quoted where they hold a character that cannot be shown."""
    shown = [name if name.isprintable() else repr(name) for name in names]
    return ", ".join(shown[:limit]) + (f" and {len(shown) - limit:,} more" if len(shown) > limit else "")


def elapsed(seconds: float) -> str:
    """`4.2s`, `3m05s`, `1h02m`."""
    minutes, rest = divmod(int(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h{minutes % 60:02}m"
    return f"{minutes}m{rest:02}s" if minutes else f"{seconds:.1f}s"


class Tail:
    """The end of a text that comes in pieces."""

    def __init__(self, limit: int = TAIL_LIMIT) -> None:
        self.text = ""
        self._limit = limit

    def add(self, text: str) -> None:
        self.text = (self.text + text)[-self._limit :]
