"""What a person is waiting for: worked out from events, and told now and then where there is no live line."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable

from busdev_runner import Event, PhaseEnded, PhaseStarted, elapsed, one_line

FIRST_REMINDER = 30.0
LONGEST_SILENCE = 600.0


class Activity:
    """Parallel jobs count as one activity, which their pool reports."""

    def __init__(self) -> None:
        self._phases: list[str] = []
        self._running = ""
        self._unannounced = ""

    @property
    def label(self) -> str:
        return ": ".join(filter(None, [*self._phases, self._running]))

    def follow(self, event: Event) -> str | None:
        """Gives the name of a phase if it is time to announce that. One that runs nothing is not worth a line."""
        if event.jobs:
            return None
        if isinstance(event, PhaseStarted):
            self._phases.append(event.name)
            if event.announced:
                self._unannounced = event.name
        elif isinstance(event, PhaseEnded):
            del self._phases[-1:]
        elif event.activity is not None:
            self._running = event.activity
        if not self._running or self._unannounced not in self._phases:
            return None
        name, self._unannounced = self._unannounced, ""
        return name


class Reminders:
    """Says what is still running after each silence. Each is twice as long as the last, so that a log stays short."""

    def __init__(self, say: Callable[[str], None], clock: Callable[[], float] = time.monotonic) -> None:
        self._say = say
        self._clock = clock
        self._label = ""
        self._since = 0.0
        self._heard = 0.0
        self._silence = FIRST_REMINDER
        self._closed = threading.Event()
        self._thread: threading.Thread | None = None

    def show(self, label: str) -> None:
        """An empty label means that nothing runs."""
        if not self._label:
            self._since = self._heard = self._clock()
            self._silence = FIRST_REMINDER
        self._label = label
        if label and self._thread is None:
            self._thread = threading.Thread(target=self._watch, daemon=True)
            self._thread.start()

    def note_output(self) -> None:
        self._heard = self._clock()

    def remind_if_due(self) -> None:
        now, label = self._clock(), self._label
        if label and now - self._heard >= self._silence:
            self._heard = now
            self._silence = min(self._silence * 2, LONGEST_SILENCE)
            self._say(f"still at it after {elapsed(now - self._since)}: {one_line(label)}")

    def close(self) -> None:
        self._closed.set()

    def _watch(self) -> None:
        while not self._closed.wait(FIRST_REMINDER / 6):
            self.remind_if_due()
