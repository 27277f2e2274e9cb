"""Everything that one command knows of the world. It is passed down, so commands can run side by side."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from busdev_cli.errors import PAUSED, Cancelled, Paused
from busdev_cli.streams import send
from busdev_cli.text import plain

if TYPE_CHECKING:
    from busdev_cli.within import Within
    from busdev_gitops import Repository


@dataclass(frozen=True)
class Options:
    """The global flags."""

    help: bool = False
    version: bool = False
    verbose: int = 0
    quiet: bool = False
    chdir: str | None = None
    output: str | None = None
    format: str = "text"
    color: str = "auto"
    check: bool = False
    agent: str | None = None
    model: str | None = None
    timeout: str | None = None
    wait: bool = False
    message: str | None = None


class Cancellation:
    """Whether a signal has asked us to stop. Work stops at its next safe point, never in mid-write."""

    def __init__(self) -> None:
        self.signal: int | None = None
        self._waiting = False

    def __call__(self) -> bool:
        return self.signal is not None

    def request(self, signal: int) -> None:
        self.signal = self.signal or signal
        if self._waiting:
            self.check()

    def check(self) -> None:
        if self.signal is not None:
            raise Cancelled(self.signal)

    @contextmanager
    def at_once(self) -> Iterator[None]:
        """Let a signal break a blocking read of the main thread."""
        self.check()
        self._waiting = threading.current_thread() is threading.main_thread()
        try:
            yield
        finally:
            self._waiting = False


class Clock:
    """The time, and waiting for it. Tests pass their own."""

    def now(self) -> datetime:
        return datetime.now().astimezone()

    def sleep(self, seconds: float, cancel: Cancellation) -> None:
        end = time.time() + seconds  # Wall time, so that a suspended laptop does not oversleep.
        while (left := end - time.time()) > 0:
            cancel.check()
            time.sleep(min(left, 0.1))


@dataclass(frozen=True)
class Invocation:
    cwd: Path
    env: Mapping[str, str]
    stdin: TextIO
    stdout: TextIO
    stderr: TextIO
    options: Options = field(default_factory=Options)
    clock: Clock = field(default_factory=Clock)
    cancel: Cancellation = field(default_factory=Cancellation)
    # Nobody typed this command: rests hold, and nothing may ask.
    unattended: bool = False
    # The flow that started this command.
    within: Within | None = None
    # What git has already said of these folders, for a command that changes nothing.
    repositories: Mapping[Path, Repository] = field(default_factory=dict)

    @property
    def json(self) -> bool:
        return self.options.format == "json"

    @property
    def interactive(self) -> bool:
        """Whether a person can be asked."""
        return not self.unattended and not self.cancel() and self.stdin.isatty() and self.stderr.isatty()

    def with_env(self, **values: str) -> Invocation:
        return replace(self, env={**self.env, **values})

    def colours(self, stream: TextIO) -> bool:
        if self.options.color != "auto":
            return self.options.color == "always"
        return stream.isatty() and not self.env.get("NO_COLOR") and self.env.get("TERM") != "dumb"

    def out(self, text: str) -> None:
        """A line of the result."""
        send(self.stdout, plain(text) + "\n")

    def out_json(self, value: object) -> None:
        import json

        send(self.stdout, json.dumps(value, default=str) + "\n")

    def note(self, text: str) -> None:
        """A line of progress."""
        if not self.options.quiet:
            self._say("", "", text)

    def debug(self, text: str) -> None:
        if self.options.verbose:
            self._say("", "", text)

    def warn(self, text: str, hint: str | None = None) -> None:
        if not self.options.quiet:
            self._say("warning: ", "1;33", text, hint)

    def error(self, error: BaseException) -> None:
        """Report an error for which `exit_code` has a code."""
        if isinstance(error, Paused) and error.code == PAUSED:
            if str(error):
                self._say("paused: ", "1;36", str(error), error.hint)
        elif isinstance(error, OSError) and error.strerror:
            where = f"{error.filename}: " if error.filename else ""
            self._say("error: ", "1;31", f"{where}{error.strerror.lower()}")
        else:
            self._say("error: ", "1;31", str(error), getattr(error, "hint", None))

    def ask(self, question: str, answers: tuple[str, ...]) -> str | None:
        """One of `answers`, which may be shortened; None at the end of input."""
        while True:
            send(self.stderr, f"{plain(question)} [{'/'.join(answers)}] ")
            with self.cancel.at_once():
                line = self.stdin.readline()
            if not line:
                return None
            typed = line.strip().lower()
            if typed and (meant := [answer for answer in answers if answer.startswith(typed)]):
                return meant[0]

    def _say(self, label: str, colour: str, text: str, hint: str | None = None) -> None:
        if colour and self.colours(self.stderr):
            label = f"\x1b[{colour}m{label}\x1b[0m"
        send(self.stderr, f"bus-dev: {label}{plain(text)}\n" + (f"hint: {plain(hint)}\n" if hint else ""))


Execute = Callable[[list[str], Invocation], int]
"""Runs a bus-dev command line, reports its errors, and gives its exit code."""
