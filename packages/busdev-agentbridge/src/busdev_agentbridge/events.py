"""The few events that every runtime's stream is turned into."""

from __future__ import annotations

from dataclasses import astuple, dataclass, field, replace
from typing import Any


@dataclass(frozen=True)
class Said:
    """A message from the agent, or a line of one."""

    text: str


@dataclass(frozen=True)
class ToolCall:
    """The agent used a tool; `summary` is one short line."""

    name: str
    summary: str


@dataclass(frozen=True)
class Notice:
    """A retry, a warning, or a part of the request that the runtime cannot honour."""

    text: str


@dataclass(frozen=True)
class Line:
    """A line of output that is not an event."""

    text: str


@dataclass(frozen=True)
class Usage:
    """What a run has used so far. Input includes cached tokens; None is unknown, not zero."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    cached_tokens: int | None = field(default=None, compare=False, repr=False)

    @property
    def tokens(self) -> int:
        """The input and output that are known."""
        return (self.input_tokens or 0) + (self.output_tokens or 0)

    def __add__(self, other: Usage) -> Usage:
        sums: list[Any] = [a if b is None else (a or 0) + b for a, b in zip(astuple(self), astuple(other), strict=True)]
        return Usage(*sums)

    def since(self, earlier: Usage) -> Usage:
        """Take an earlier total from this one. A figure below the earlier one was counted from zero, and stays."""
        pairs = zip(astuple(self), astuple(earlier), strict=True)
        return Usage(*(now - then if now and then and now >= then else now for now, then in pairs))


@dataclass(frozen=True)
class Prices:
    """US dollars for a million tokens. Cached input costs as much as other input unless it has a price."""

    input: float
    output: float
    cached_input: float | None = None

    def applied_to(self, usage: Usage) -> Usage:
        """Give `usage` with its cost at these prices, if its tokens are known."""
        if not usage.tokens:
            return usage
        cached = min(usage.cached_tokens or 0, usage.input_tokens or 0)
        saved = 0 if self.cached_input is None else cached * (self.input - self.cached_input)
        cost = (usage.input_tokens or 0) * self.input + (usage.output_tokens or 0) * self.output - saved
        return replace(usage, cost_usd=cost / 1e6)


Event = Said | ToolCall | Notice | Line | Usage
