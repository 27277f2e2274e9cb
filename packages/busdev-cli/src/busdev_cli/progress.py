"""A line at the foot of the terminal that shows what is running, and for how long."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TextIO

from busdev_cli.invocation import Invocation
from busdev_cli.streams import send, terminal_of, writer
from busdev_cli.text import elapsed, one_line

_ERASE = "\r\x1b[K"


class _Footer:
    def __init__(self, terminal: TextIO, label: Callable[[], str]) -> None:
        self._terminal, self._label = terminal, label
        self._started = time.monotonic()
        self._turn = threading.Lock()
        self._shown = self._mid_line = False
        self.stopped = threading.Event()

    def tick(self) -> None:
        with suppress(OSError):  # The terminal hung up; the signal ends the run.
            while not self.stopped.wait(0.5):
                width = os.get_terminal_size(self._terminal.fileno()).columns or 80
                line = one_line(f"{elapsed(time.monotonic() - self._started)} {self._label()}", width - 1)
                with self._turn:
                    if not self._mid_line:
                        send(self._terminal, _ERASE + line)
                        self._shown = True

    def erase(self) -> None:
        if self._shown:
            self._shown = False
            send(self._terminal, _ERASE)

    def above(self, stream: TextIO) -> TextIO:
        def write(text: str) -> None:
            with self._turn:
                self.erase()
                send(stream, text)
                self._mid_line = not text.endswith("\n") if text else self._mid_line

        return writer(write)


@contextmanager
def showing(inv: Invocation, label: Callable[[], str]) -> Iterator[Invocation]:
    """On a terminal, show the time and `label()` below whatever the yielded invocation prints."""
    terminal = terminal_of(inv.stderr)
    if inv.options.quiet or terminal is None or inv.env.get("TERM") == "dumb":
        yield inv
        return
    footer = _Footer(terminal, label)
    ticker = threading.Thread(target=footer.tick, daemon=True)
    ticker.start()
    try:
        yield replace(inv, stdout=footer.above(inv.stdout), stderr=footer.above(inv.stderr))
    finally:
        footer.stopped.set()
        ticker.join()
        with suppress(OSError):
            footer.erase()
