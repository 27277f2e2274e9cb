"""Run Claude Code, Codex, Gemini CLI and Cursor headless, behind one interface."""

from .agent import TEXT_ONLY_INSTRUCTION_BYTES, run_agent
from .errors import AgentError, NoRuntime
from .events import Event, Line, Notice, Said, ToolCall, Usage
from .executors import TIERS, Executor, lowest_executor, next_executor, rest_until
from .processes import ProcessRef
from .request import Outcome, Request
from .runtimes import RUNTIMES
from .selection import (
    AUTOMATIC_RUNTIMES,
    Selection,
    calling_agent,
    find_runtime,
    install_page,
    runtime_version,
    select_runtime,
)
from .supervisor import Exit, supervise

__all__ = [
    "AUTOMATIC_RUNTIMES",
    "RUNTIMES",
    "TEXT_ONLY_INSTRUCTION_BYTES",
    "TIERS",
    "AgentError",
    "Event",
    "Executor",
    "Exit",
    "Line",
    "NoRuntime",
    "Notice",
    "Outcome",
    "ProcessRef",
    "Request",
    "Said",
    "Selection",
    "ToolCall",
    "Usage",
    "calling_agent",
    "find_runtime",
    "install_page",
    "lowest_executor",
    "next_executor",
    "rest_until",
    "run_agent",
    "runtime_version",
    "select_runtime",
    "supervise",
]
