"""Run coding agents headless, behind one interface."""

import importlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .agent import TEXT_ONLY_INSTRUCTION_BYTES, needs_of, run_agent
    from .errors import AgentError, NoRuntime
    from .events import Event, Line, Notice, Prices, Said, ToolCall, Usage
    from .executors import TIERS, Executor, lowest_executor, next_executor, rest_until
    from .failures import is_unreachable
    from .needs import Checkout, Needs, Obstacle
    from .processes import ProcessRef
    from .registry import runtime_names
    from .request import Outcome, Request
    from .selection import (
        Selection,
        calling_agent,
        calling_session,
        find_runtime,
        install_page,
        reports_cost,
        runtime_version,
        select_runtime,
        tried_version,
    )
    from .session import Command, Runtime, Session
    from .supervisor import Exit, supervise

__all__ = [
    "TEXT_ONLY_INSTRUCTION_BYTES",
    "TIERS",
    "AgentError",
    "Checkout",
    "Command",
    "Event",
    "Executor",
    "Exit",
    "Line",
    "Needs",
    "NoRuntime",
    "Notice",
    "Obstacle",
    "Outcome",
    "Prices",
    "ProcessRef",
    "Request",
    "Runtime",
    "Said",
    "Selection",
    "Session",
    "ToolCall",
    "Usage",
    "calling_agent",
    "calling_session",
    "find_runtime",
    "install_page",
    "is_unreachable",
    "lowest_executor",
    "needs_of",
    "next_executor",
    "reports_cost",
    "rest_until",
    "run_agent",
    "runtime_names",
    "runtime_version",
    "select_runtime",
    "supervise",
    "tried_version",
]
# The lightest first: a name loads only the modules up to its own, so that listing the runtimes is quick.
_MODULES = (
    "registry",
    "processes",
    "events",
    "request",
    "needs",
    "failures",
    "executors",
    "supervisor",
    "session",
    "selection",
    "agent",
)

if not TYPE_CHECKING:

    def __getattr__(name):
        if name in __all__:
            for module in ("errors", *_MODULES):
                if name in (names := vars(importlib.import_module(f".{module}", __name__))):
                    return globals().setdefault(name, names[name])
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *__all__})
