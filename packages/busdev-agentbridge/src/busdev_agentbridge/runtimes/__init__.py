"""One module for each agent CLI. To add one, write its module and list it here."""

from __future__ import annotations

from ..errors import AgentError
from .base import Command, Runtime
from .claude import Claude
from .codex import Codex
from .cursor import Cursor
from .gemini import Gemini

__all__ = ["BY_NAME", "RUNTIMES", "Command", "Runtime", "runtime_named"]

BY_NAME: dict[str, Runtime] = {
    "claude": Claude(),
    "codex": Codex(local=False),
    "codex:local": Codex(local=True),
    "cursor": Cursor(),
    "gemini": Gemini(),
}
RUNTIMES = tuple(BY_NAME)


def runtime_named(name: str, source: str | None = None) -> Runtime:
    """Look a runtime up; an unknown name is a usage error that names its source."""
    if name in BY_NAME:
        return BY_NAME[name]
    import difflib

    guess = "".join(f'did you mean "{near}"? ' for near in difflib.get_close_matches(name.lower(), RUNTIMES, n=1))
    origin = f" (from {source})" if source else ""
    hint = f"{guess}the runtimes are {', '.join(RUNTIMES)}"
    raise AgentError(f'"{name}"{origin} is not an agent runtime', hint, usage=True)
