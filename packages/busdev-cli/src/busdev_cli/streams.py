"""Text streams that drop, keep or label what is written to them."""

from __future__ import annotations

import io
import threading
from collections.abc import Callable
from typing import TextIO, cast

TAIL_LIMIT = 16_000


class _Writer(io.TextIOBase):
    def __init__(self, write: Callable[[str], object], terminal: TextIO | None = None) -> None:
        self._write, self.terminal = write, terminal

    def isatty(self) -> bool:
        return self.terminal is not None

    def write(self, text: str) -> int:
        self._write(text)
        return len(text)


def writer(write: Callable[[str], object]) -> TextIO:
    """A stream that hands its text to `write`. It is no terminal, so a child's output is piped to it."""
    return cast("TextIO", _Writer(write))


def terminal_of(stream: TextIO) -> TextIO | None:
    """The terminal that a stream is, or that it copies to."""
    return getattr(stream, "terminal", stream) if stream.isatty() else None


def send(stream: TextIO, text: str) -> None:
    """Write now: output is watched as it happens, and shares its descriptor with children."""
    stream.write(text)
    stream.flush()


def descriptor(stream: TextIO) -> int | None:
    """The file descriptor behind a stream, if a child can inherit one."""
    try:
        return stream.fileno()
    except (OSError, ValueError):
        return None


class Tail:
    """The end of what went through one or more streams."""

    def __init__(self) -> None:
        self.text = ""

    def add(self, text: str) -> None:
        self.text = (self.text + text)[-TAIL_LIMIT:]

    def tee(self, stream: TextIO) -> TextIO:
        def write(text: str) -> None:
            self.add(text)
            send(stream, text)

        return cast("TextIO", _Writer(write, terminal_of(stream)))


class Lines:
    """Passes on whole lines only, each behind a label, so that parallel jobs never share a line."""

    def __init__(self, target: TextIO, label: str, turn: threading.Lock) -> None:
        self._target, self._label, self._turn = target, label, turn
        self._held = ""
        self.stream = writer(self._write)

    def _write(self, text: str) -> None:
        *lines, self._held = (self._held + text).split("\n")
        if len(self._held) > TAIL_LIMIT * 64:
            lines, self._held = [*lines, self._held], ""
        if lines:
            with self._turn:
                send(self._target, "".join(f"{self._label}{line}\n" for line in lines))

    def close(self) -> None:
        if self._held:
            self._write("\n")
