"""The few events that every runtime's stream is turned into."""

from dataclasses import dataclass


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


Event = Said | ToolCall | Notice | Line | Usage
