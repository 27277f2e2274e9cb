"""What is asked of an agent, and what came of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from .events import Prices, Usage

Cause = Literal["quota", "login", "network", "overloaded", "timeout", "budget", "context", "lost", "cancelled", "other"]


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
    program: Sequence[str | Path] = ()
    session: str | None = None
    counted: Usage = field(default_factory=Usage)
    schema: dict[str, Any] | None = None
    may_edit: Callable[[Path], bool] | None = None
    max_usd: float | None = None
    max_tokens: float | None = None
    prices: Prices | None = None
    confined: bool = False
    moved: Mapping[Path, Path] = field(default_factory=dict)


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
    session: str | None = None
    refused: tuple[str, ...] = ()
    crashed: bool = False
    timed_out: bool = False
