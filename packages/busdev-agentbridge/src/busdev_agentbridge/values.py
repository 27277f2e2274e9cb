"""Read values out of an agent's messages, whatever shape they have."""

from __future__ import annotations

import math
from typing import Any

from .events import ToolCall

Json = dict[str, Any]
# What reading a message of an unexpected shape raises.
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)
_SUMMARY_CHARS = 160
_TELLING_ARGUMENTS = ("command", "pattern", "file_path", "path", "dir_path", "url", "query", "description", "skill")


def text(value: object) -> str:
    """Read a JSON value as text that can be printed: half a surrogate pair cannot."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


def one_line(value: str, limit: int) -> str:
    """Shorten text to one line of at most `limit` characters."""
    line = " ".join(value[: limit * 8].split())
    return line if len(line) <= limit else line[: limit - 3] + "..."


def total(source: Json, *keys: str) -> int | None:
    """Add up the counts under `keys`; None when there is none that could be true."""
    counts = [source[key] for key in keys if isinstance(source.get(key), int) and 0 <= source[key] < 10**12]
    return sum(counts) if counts else None


def money(value: object) -> float | None:
    """Read a JSON value as a cost."""
    return float(value) if isinstance(value, int | float) and math.isfinite(value) else None


def tool_call(name: object, arguments: Json) -> ToolCall:
    """Describe a tool call by its most telling argument."""
    telling = next((text(arguments[key]) for key in _TELLING_ARGUMENTS if key in arguments), "")
    return ToolCall(text(name), one_line(telling, _SUMMARY_CHARS))
