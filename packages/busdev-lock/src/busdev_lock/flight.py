"""The flight lock: a file that says that detached work was dispatched, and counts for two hours."""

import json
import os
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

from busdev_lock.claims import waiting_lock
from busdev_lock.errors import explained

TIME_TO_LIVE = timedelta(hours=2)


@dataclass(frozen=True)
class Flight:
    """The content of a flight lock. `extra` holds any further keys, such as `milestone` or the id of a run."""

    started_at: datetime
    action: str
    slug: str | None = None
    pid: int | None = None
    extra: Mapping[str, object] = field(default_factory=dict)

    def age_minutes(self, now: datetime) -> int:
        """Whole minutes since the start."""
        return max(0, (now - self.started_at) // timedelta(minutes=1))

    def expired(self, now: datetime) -> bool:
        """Whether it is two hours old, or so far in the future that a wrong clock must have written it."""
        return abs(now - self.started_at) >= TIME_TO_LIVE


def read_flight(path: str | Path) -> Flight | None:
    """The lock at `path`, of any age. One that cannot be parsed counts from when its file was written."""
    path = Path(path)
    with explained("read the flight lock", path):
        try:
            data, written = path.read_bytes(), path.stat().st_mtime
        except FileNotFoundError:
            return None
    try:
        fields = dict(json.loads(data))
        started = datetime.fromisoformat(fields.pop("started_at"))
    except (ValueError, TypeError, KeyError, RecursionError):
        return Flight(datetime.fromtimestamp(written, UTC), "unknown")
    action, slug, pid = fields.pop("action", "unknown"), fields.pop("slug", None), fields.pop("pid", None)
    return Flight(
        started if started.tzinfo else started.replace(tzinfo=UTC),
        str(action),
        slug if isinstance(slug, str) else None,
        pid if type(pid) is int else None,
        fields,
    )


def take_flight(
    path: str | Path, flight: Flight, *, is_dead: Callable[[Flight], bool] = lambda _: False
) -> Flight | None:
    """Write the lock and return None; or return the lock that is in the way.

    One that has expired by `flight.started_at`, or for which `is_dead` is true, is not in the way.
    """
    path = Path(path)
    with _guard(path):
        present = read_flight(path)
        if present and not present.expired(flight.started_at) and not is_dead(present):
            return present
        _write(path, flight)
        return None


def replace_flight(path: str | Path, old: Flight, new: Flight) -> bool:
    """Write `new` if the lock is still `old`, and say whether it was."""
    path = Path(path)
    with _guard(path):
        if ours := _is(path, old):
            _write(path, new)
        return ours


def remove_flight(path: str | Path, flight: Flight) -> bool:
    """Remove the lock if it is still `flight`, and say whether it was."""
    path = Path(path)
    with _guard(path):
        if ours := _is(path, flight):
            with explained("remove the flight lock", path):
                path.unlink(missing_ok=True)
        return ours


def _guard(path: Path) -> AbstractContextManager[None]:
    """Make reading and writing one act, or two contenders could each replace the same stale lock."""
    return waiting_lock(path.with_name(f"{path.name}.guard"))


def _is(path: Path, flight: Flight) -> bool:
    present = read_flight(path)
    return present is not None and _text(present) == _text(flight)


def _text(flight: Flight) -> str:
    started = flight.started_at.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    known = {"started_at": started, "action": flight.action, "slug": flight.slug, "pid": flight.pid}
    fields = {key: value for key, value in known.items() if value is not None} | dict(sorted(flight.extra.items()))
    return json.dumps(fields, indent=2) + "\n"


def _write(path: Path, flight: Flight) -> None:
    draft = path.with_name(f"{path.name}.draft")
    with explained("write the flight lock", path):
        try:
            draft.unlink(missing_ok=True)
            with draft.open("x", encoding="utf-8") as stream:
                stream.write(_text(flight))
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
