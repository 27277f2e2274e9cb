"""What is asked of an agent, and what came of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal

from .events import Usage

Cause = Literal["quota", "login", "network", "timeout", "cancelled", "other"]


@dataclass(frozen=True)
class Request:
    """One prompt for one runtime. The README explains each field."""

    runtime: str
    prompt: str
    cwd: str | Path
    text_only: bool = False
    model: str = "auto"
    effort: str | None = None
    verbosity: str | None = None
    timeout: float | None = None
    writable_dirs: Sequence[str | Path] = ()
    git_dirs: Sequence[str | Path] = ()
    network: bool = False
    instructions: str | Path | None = None
    in_repository: bool = True
    command: bool = False


@dataclass(frozen=True)
class Outcome:
    """How a run ended. `cause` is None when it succeeded; otherwise `detail` says why in one line."""

    cause: Cause | None = None
    detail: str = ""
    answer: str = ""
    usage: Usage = field(default_factory=Usage)
    denied: tuple[str, ...] = ()
    resets_at: datetime | None = None
    model: str | None = None
