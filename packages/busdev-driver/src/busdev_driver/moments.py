"""The moments that people type: when a night ends, and when a report begins."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import datetime, time, timedelta

from busdev_runner import UsageError
from busdev_runner.settings import seconds


def end_of(until: str, now: datetime) -> datetime | None:
    """The next `07:00`, or `8h` from now. None for `idle`."""
    if until.strip().lower() == "idle":
        return None
    if found := _moment(until, now, 1):
        return found
    raise UsageError(f'"{until}" (--until) is not a time', "write idle, a time of day like 07:00, or a span like 8h")


def start_of(since: str, now: datetime) -> datetime:
    """The last `22:00`, or `12h` ago."""
    if found := _moment(since, now, -1):
        return found
    raise UsageError(f'"{since}" (--since) is not a time', "write a span like 12h or 7d, or a time of day like 22:00")


def _moment(text: str, now: datetime, direction: int) -> datetime | None:
    with suppress(UsageError, ValueError, OverflowError):
        if on_clock := re.fullmatch(r"(\d{1,2}):(\d\d)", text.strip()):
            # By the local clock on that day, as summer time may begin in the night.
            today = datetime.combine(now.astimezone().date(), time(int(on_clock[1]), int(on_clock[2])))
            is_today = (today.astimezone() - now) * direction > timedelta(0)
            return (today + timedelta(days=0 if is_today else direction)).astimezone()
        if span := seconds(text, ""):
            return now + direction * timedelta(seconds=span)
    return None
