"""What a runtime has to provide."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from ..events import Event
from ..request import Request
from ..transcript import Json, Transcript


@dataclass(frozen=True)
class Command:
    """How to start a runtime for one request."""

    args: list[str]
    prompt: str
    env: Mapping[str, str] = field(default_factory=dict)
    notices: tuple[str, ...] = ()


class Runtime(Protocol):
    """An agent CLI: how to find it, start it and read it."""

    executables: tuple[str, ...]
    install_page: str
    # What it sets in the shell that it gives its model. The first one identifies it.
    shell_marks: tuple[str, ...]
    # The HTTP status that an exit code stands for.
    exit_statuses: Mapping[int, int]

    def loads(self, instructions: Path, request: Request, env: Mapping[str, str]) -> bool:
        """Tell whether it reads this whole file by itself. If not, the file goes into the prompt."""

    def command(self, request: Request, env: Mapping[str, str], scratch: Path) -> Command:
        """Build the command line. Files that it needs go in `scratch`."""

    def read(self, event: Json, transcript: Transcript) -> Iterator[Event]:
        """Note one line of its stream in the transcript, and yield what is worth showing."""


def repeated(flag: str, values: Iterable[object]) -> list[str]:
    """Give `flag` once for each distinct value."""
    return [word for value in dict.fromkeys(map(str, values)) for word in (flag, value)]


def as_text(prompt: str) -> str:
    """Keep a prompt that starts with a slash from being run as a command."""
    return f"Task:\n{prompt}" if prompt.lstrip("\ufeff").lstrip().startswith("/") else prompt


def brings_in(memory: Path, instructions: Path) -> bool:
    """Tell whether a runtime's own memory file is a link to the instructions, or imports them."""
    try:
        imports = re.findall(r"^@(\S+)\s*$", memory.read_text(encoding="utf-8", errors="replace"), re.MULTILINE)
        return instructions.resolve() in {memory.resolve(), *((memory.parent / name).resolve() for name in imports)}
    except OSError:
        return False
