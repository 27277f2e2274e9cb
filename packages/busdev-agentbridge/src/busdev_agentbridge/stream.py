"""Turn a runtime's output into events, a line at a time."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Callable

from .events import Event, Line, Notice, Said, ToolCall, Usage
from .session import Session
from .values import MALFORMED

MAX_LINE_BYTES = 4 << 20


class StreamReader:
    """Takes output in chunks of any size, hands its messages to a session, and reports what that learns."""

    def __init__(
        self, session: Session, on_event: Callable[[Event], object], on_session: Callable[[str], object]
    ) -> None:
        self.usage = Usage()
        # Whether the model has said or done anything.
        self.answered = False
        self._session = session
        self._on_event = on_event
        self._on_session = on_session
        self._id: str | None = None
        self._line = bytearray()
        self._plain = True

    def feed(self, chunk: bytes) -> None:
        """Read more output."""
        *ended, rest = chunk.split(b"\n")
        for piece in ended:
            self._keep(piece)
            self._end_line()
        self._keep(rest)

    def poll(self) -> None:
        """Read what the agent has written elsewhere."""
        with contextlib.suppress(*MALFORMED):
            self._session.poll()
        self._report([])

    def close(self) -> None:
        """Read what was left without a line end."""
        self._end_line()
        self._report(list(self._session.flush()))
        self.poll()

    def _keep(self, piece: bytes) -> None:
        if len(self._line) <= MAX_LINE_BYTES:
            self._line += piece

    def _end_line(self) -> None:
        line, self._line = self._line, bytearray()
        if len(line) > MAX_LINE_BYTES:
            self._on_event(Notice(f"a line of more than {MAX_LINE_BYTES >> 20} MB was not parsed"))
        else:
            self._report(self._read(line.decode("utf-8-sig", "replace").rstrip("\r")))

    def _read(self, line: str) -> list[Event]:
        session = self._session
        with contextlib.suppress(*MALFORMED):  # not JSON, or not in the shape that this runtime is known to write
            message = json.loads(line)
            if isinstance(message[session.message_key], str):
                if self._plain:
                    self._plain, session.answer = False, ""
                return list(session.read(message))
        if self._plain:
            session.extend_answer(line + "\n")
        return [Line(line)] if line.strip() else []

    def _report(self, events: list[Event]) -> None:
        session, prices = self._session, self._session.request.prices
        if session.id and session.id != self._id and not session.request.text_only:
            self._id = session.id
            self._on_session(session.id)
        for event in events:
            self.answered |= isinstance(event, Said | ToolCall)
            self._on_event(event)
        if (usage := prices.applied_to(session.usage) if prices else session.usage) != self.usage:
            self.usage = usage
            self._on_event(usage)
