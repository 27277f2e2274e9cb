"""A line at the foot of the terminal that shows what is running, and for how long."""

from __future__ import annotations

import time
from contextlib import suppress
from typing import TYPE_CHECKING, TextIO

from busdev_runner import elapsed, one_line

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.live import Live


class Footer:
    """With no terminal it only passes on what is written."""

    def __init__(self, terminal: TextIO | None) -> None:
        self._terminal = terminal
        self._live: Live | None = None
        self._label, self._since, self._mid_line = "", 0.0, False

    def show(self, label: str) -> None:
        """An empty label removes the line."""
        if not self._label:
            self._since, self._mid_line = time.monotonic(), False
        self._label = label
        if label and self._live:
            self._live.refresh()
        self._update()

    def write(self, stream: TextIO, text: str) -> None:
        """Write above the line, now: output is watched as it happens, and shares its descriptor with children."""
        if self._terminal and text and stream.isatty():
            self._mid_line = not text.endswith("\n")
            if self._live and not self._mid_line:
                from rich.segment import Segment, Segments

                self._live.console.print(Segments([Segment(text)]), end="", crop=False)
                return
            self._stop()
        stream.write(text)
        stream.flush()
        self._update()

    def _update(self) -> None:
        if not self._label or self._mid_line:
            self._stop()
        elif self._terminal and not self._live:
            from rich.console import Console
            from rich.live import Live

            console = Console(file=self._terminal, force_terminal=True, _environ={})

            self._live = Live(
                console=console,
                get_renderable=self._line,
                refresh_per_second=2,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start()

    def _stop(self) -> None:
        live, self._live = self._live, None
        if live:
            with suppress(OSError):  # The terminal hung up; the signal ends the run.
                live.stop()

    def _line(self) -> RenderableType:
        from rich.text import Text

        return Text(
            one_line(f"{elapsed(time.monotonic() - self._since)} {self._label}"), no_wrap=True, overflow="ellipsis"
        )
