"""What a runtime has to provide: a way to find its program, and a session that talks to it."""

from __future__ import annotations

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal, Protocol, runtime_checkable

from .events import Event, Said, Usage
from .needs import Checkout, Needs, unknown_agent
from .pipes import Input
from .request import Request
from .values import Json

MAX_ANSWER_CHARS = 1 << 20
CostReport = Literal["never", "live", "at the end"]


@dataclass(frozen=True)
class Command:
    """How to start the program. `prompt` is all of its standard input; with None, that stays open for `send`."""

    args: Sequence[str]
    prompt: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    notices: Sequence[str] = ()


class Session(ABC):
    """One process of an agent. A subclass reads its messages, may answer them, and keeps these attributes true."""

    # A line of output is a message if it is a JSON object with text under this key.
    message_key = "type"

    def __init__(self, request: Request, env: Mapping[str, str], scratch: Path) -> None:
        self.request, self.env, self.scratch, self.cwd = request, env, scratch, Path(request.cwd)
        self.input = Input()
        self.id: str | None = None
        self.finished = self.failed = False
        self.error = ""  # only ever from error events, never from what the agent said or read
        self.status: int | None = None
        self.resets_at: datetime | None = None
        self.answer = ""
        self.usage = Usage()
        self.model: str | None = None
        self.denied: list[str] = []
        self.refused: list[str] = []
        self.over_budget = False
        self._unsaid = ""

    @abstractmethod
    def start(self) -> Command:
        """Build the command line. Files that it needs go in `scratch`."""

    @abstractmethod
    def read(self, message: Json) -> Iterable[Event]:
        """Take in one message, and yield what is worth showing."""

    def poll(self) -> None:  # noqa: B027
        """Look at what the agent writes elsewhere than on stdout. Called a few times a second, and at the end."""

    def send(self, message: Json) -> None:
        """Write a line of JSON to the agent."""
        self.input.write(json.dumps(message).encode() + b"\n")

    def finish(self, error: str | None = None) -> None:
        """End the turn, as a failure if there is an `error`, and close the agent's input."""
        self.finished, self.failed, self.error = True, error is not None, error or ""
        self.input.close()

    def may_edit(self, path: str) -> bool:
        """Tell whether the request allows an edit of this file, and note it if not."""
        # An agent may leave `..` in a path, and a link may lead anywhere.
        real, allows = os.path.realpath(self.cwd / path), self.request.may_edit
        if allows is None or allows(Path(real)):
            return True
        self.refuse(real)
        return False

    def outside(self, path: Path) -> Path:
        """Tell where a file that the agent writes at `path` really is."""
        for folder, real in self.request.moved.items():
            if path.is_relative_to(folder):
                return real / path.relative_to(folder)
        return path

    def say(self, more: str) -> Iterator[Event]:
        """Add a piece to the answer, and yield the lines that it completes."""
        self.extend_answer(more)
        lines, newline, self._unsaid = (self._unsaid + more).rpartition("\n")
        if newline:
            yield Said(lines)
        if len(self._unsaid) > MAX_ANSWER_CHARS:
            yield from self.flush()

    def flush(self) -> Iterator[Event]:
        """Yield the line that `say` has left unfinished."""
        unsaid, self._unsaid = self._unsaid, ""
        if unsaid:
            yield Said(unsaid)

    def extend_answer(self, more: str) -> None:
        """Add to the answer, up to its limit."""
        if len(self.answer) < MAX_ANSWER_CHARS:
            self.answer += more

    def deny(self, tool: str) -> None:
        """Note that the runtime's own settings refused a tool."""
        if tool not in self.denied:
            self.denied.append(tool)

    def refuse(self, path: str) -> None:
        """Note that an edit of this file was refused."""
        if path and path not in self.refused:
            self.refused.append(path)


@runtime_checkable
class Runtime(Protocol):
    """An agent CLI. Subclass it, and name an instance in the entry point group `busdev.runtimes`."""

    # Its names on PATH. With none, each request brings its own `program`.
    executables: tuple[str, ...]
    install_page: str
    tried_version: str | None = None
    # What it sets in the shell that it gives its model. The first one identifies it.
    shell_marks: tuple[str, ...] = ()
    # The variable that tells that shell the id of its session.
    session_variable: str | None = None
    # The HTTP status that an exit code stands for.
    exit_statuses: Mapping[int, int] = {}
    # When it says what a run has cost. One that does so at the end is given `Request.max_usd`, to stop itself by.
    reports_cost: CostReport = "at the end"

    def open(self, request: Request, env: Mapping[str, str], scratch: Path) -> Session:
        """Make the session that carries out this request."""

    def loads(self, instructions: Path, request: Request, env: Mapping[str, str]) -> bool:
        """Tell whether its model gets this whole file without our help. If not, the file goes into the prompt."""
        return False

    def needs(self, env: Mapping[str, str]) -> Needs:
        """Say what it needs in a sandbox, which hides the home and allows no other host."""
        return unknown_agent(env, self.executables)

    def needs_for(self, checkout: Checkout | None, env: Mapping[str, str]) -> Needs:
        """The same, for a runtime whose needs depend on the user's files in the project."""
        return self.needs(env)
