"""Time, and being asked to stop."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from busdev_runner.errors import Cancelled

if TYPE_CHECKING:
    from datetime import datetime


class Cancellation:
    """Whether a signal has asked us to stop. Work stops at its next safe point, never in mid-write."""

    def __init__(self) -> None:
        self.signal: int | None = None
        self._waiting = False

    def __call__(self) -> bool:
        return self.signal is not None

    def request(self, signal: int = 15) -> None:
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
        from datetime import datetime

        return datetime.now().astimezone()

    def sleep(self, seconds: float, cancel: Cancellation) -> None:
        end = time.time() + seconds  # Wall time, so that a suspended laptop does not oversleep.
        while (left := end - time.time()) > 0:
            cancel.check()
            time.sleep(min(left, 0.1))
