"""What is said to an agent that goes on with earlier work: its own, or another agent's."""

from collections.abc import Sequence
from typing import Literal

from busdev_prompts.builtin import assembled
from busdev_prompts.rendering import bounded, quoted

Reason = Literal["failure", "revision", "answer", "interrupted", "reply"]
_NEWS_BYTES = 48_000
_FILES_BYTES = 12_000


def continued_prompt(name: str, reason: Reason, news: str = "") -> str:
    """Return the prompt of step `name` for a session that knows the task and the rules: why it goes on, and `news`."""
    parts = (f"# bus-dev: {name}", assembled(f"continue/{reason}"), bounded(news, _NEWS_BYTES))
    return "\n\n".join(part.strip("\n") for part in parts if part.strip()) + "\n"


def handoff(files: Sequence[str]) -> str:
    """Return what a fresh agent must know when it takes over a step that is half done; empty if nothing was changed."""
    title = "An earlier agent was cut off in this same step. Check and finish its changes to these files"
    return quoted(title, bounded("\n".join(files), _FILES_BYTES)) if files else ""
