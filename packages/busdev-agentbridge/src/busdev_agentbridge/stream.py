"""Turn a runtime's output into events, a line at a time."""

from __future__ import annotations

import json
from collections.abc import Callable

from .events import Event, Line, Notice, Said
from .runtimes import Runtime
from .transcript import Transcript

MAX_LINE_BYTES = 4 << 20


class StreamReader:
    """Takes output in chunks of any size, and fills in a transcript."""

    def __init__(self, runtime: Runtime, on_event: Callable[[Event], object]) -> None:
        self.transcript = Transcript()
        self._runtime = runtime
        self._on_event = on_event
        self._line = bytearray()
        self._plain = True

    def feed(self, chunk: bytes) -> None:
        """Read more output."""
        *ended, rest = chunk.split(b"\n")
        for piece in ended:
            self._keep(piece)
            self._end_line()
        self._keep(rest)

    def close(self) -> None:
        """Read what was left without a line end."""
        self._end_line()
        if self.transcript.unsaid:
            self._on_event(Said(self.transcript.unsaid))

    def _keep(self, piece: bytes) -> None:
        if len(self._line) <= MAX_LINE_BYTES:
            self._line += piece

    def _end_line(self) -> None:
        line, self._line = self._line, bytearray()
        if len(line) > MAX_LINE_BYTES:
            self._on_event(Notice(f"a line of more than {MAX_LINE_BYTES >> 20} MB was not parsed"))
            return
        usage = self.transcript.usage
        for event in self._read(line.decode("utf-8-sig", "replace").rstrip("\r")):
            self._on_event(event)
        if self.transcript.usage != usage:
            self._on_event(self.transcript.usage)

    def _read(self, line: str) -> list[Event]:
        try:
            event = json.loads(line)
            if isinstance(event["type"], str):
                if self._plain:
                    self._plain, self.transcript.answer = False, ""
                return list(self._runtime.read(event, self.transcript))
        except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError):
            pass  # not JSON, or not in the shape that this runtime is known to write
        if self._plain:
            self.transcript.extend_answer(line + "\n")
        return [Line(line)] if line.strip() else []
