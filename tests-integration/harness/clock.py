"""A clock on which waiting takes no time."""

from datetime import UTC, datetime, timedelta

from busdev_runner import Clock

START = datetime(2030, 3, 10, 12, 0, tzinfo=UTC)


class FakeClock(Clock):
    def __init__(self):
        self.time = START

    def now(self):
        return self.time

    def sleep(self, seconds, cancel):
        self.time += timedelta(seconds=seconds)
