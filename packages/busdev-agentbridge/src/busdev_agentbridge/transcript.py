"""What is kept of a stream while it is read, and the parts that the runtimes' readers share."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from .events import ToolCall, Usage

Json = dict[str, Any]
MAX_ANSWER_CHARS = 1 << 20
_SUMMARY_CHARS = 160
_TELLING_ARGUMENTS = ("command", "pattern", "file_path", "path", "dir_path", "url", "query", "description", "skill")


@dataclass
class Transcript:
    """The facts that decide an outcome. Its size does not grow with the stream."""

    finished: bool = False
    failed: bool = False
    error: str = ""  # only ever from error events, never from what the agent said or read
    status: int | None = None
    resets_at: datetime | None = None
    answer: str = ""
    unsaid: str = ""
    usage: Usage = field(default_factory=Usage)
    model: str | None = None
    denied: list[str] = field(default_factory=list)
    counted: deque[str] = field(default_factory=lambda: deque(maxlen=64))

    def extend_answer(self, more: str) -> None:
        """Add to the answer, up to its limit."""
        if len(self.answer) < MAX_ANSWER_CHARS:
            self.answer += more

    def deny(self, tool: str) -> None:
        """Note that a tool was refused."""
        if tool not in self.denied:
            self.denied.append(tool)


def text(value: object) -> str:
    """Read a JSON value as text that can be printed: half a surrogate pair cannot."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


def one_line(value: str, limit: int) -> str:
    """Shorten text to one line of at most `limit` characters."""
    line = " ".join(value[: limit * 8].split())
    return line if len(line) <= limit else line[: limit - 3] + "..."


def total(source: Json, *keys: str) -> int | None:
    """Add up the counts under `keys`; None when there is none."""
    counts = [source[key] for key in keys if isinstance(source.get(key), int)]
    return sum(counts) if counts else None


def money(value: object) -> float | None:
    """Read a JSON value as a cost."""
    return float(value) if isinstance(value, int | float) and math.isfinite(value) else None


def tool_call(name: object, arguments: Json) -> ToolCall:
    """Describe a tool call by its most telling argument."""
    telling = next((text(arguments[key]) for key in _TELLING_ARGUMENTS if key in arguments), "")
    return ToolCall(text(name), one_line(telling, _SUMMARY_CHARS))
