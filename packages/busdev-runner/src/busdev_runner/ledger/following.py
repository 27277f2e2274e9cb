"""A run's events as they come."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile

from busdev_runner.clock import Cancellation
from busdev_runner.events import Event
from busdev_runner.ledger import event_log
from busdev_runner.ledger.ledger import Ledger

_POLL_SECONDS = 0.1


def follow_events(ledger: Ledger, run: int, cancel: Cancellation, *, live: bool) -> Iterator[tuple[float, Event]]:
    """Those so far and, if `live`, the rest until the run is no longer running."""
    path, place = ledger.run_folder(run) / event_log.FILE, 0
    while True:
        # Asked before reading, so that the last events are not missed.
        running = live and ledger.run(run).state == "running"
        with suppress(FileNotFoundError), path.open("rb") as file:
            file.seek(place)
            for line in takewhile(lambda line: line.endswith(b"\n"), file):
                place += len(line)
                if found := event_log.decode_event(line):
                    yield found
                cancel.check()
        if not running:
            return
        cancel.check()
        time.sleep(_POLL_SECONDS)
