"""A bounded piece of a run's events, from anywhere in a file of any size."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from busdev_runner import events
from busdev_runner.ledger import decode_event

_WINDOW_BYTES, _LINES = 64 * 1024, 150
_STYLES: dict[type[events.Event], str] = {
    events.AgentSaid: "said",
    events.ToolUsed: "tool",
    events.AgentStarted: "start",
    events.StateEntered: "start",
    events.Committed: "good",
}


class Line(NamedTuple):
    at: float | None
    style: str
    text: str


class Piece(NamedTuple):
    """The lines between two places in the file."""

    lines: list[Line]
    start: int
    end: int


_TOO_LONG = Line(None, "warning", "A very long event is left out here; `bus-dev logs` prints it.")


def piece_before(path: Path, end: int | None = None) -> Piece:
    """The last whole lines before a place; by default, the file's end."""
    end = min(_size(path), _size(path) if end is None else end)
    begin = max(0, end - _WINDOW_BYTES)
    *whole, unfinished = _read(path, begin, end - begin).split(b"\n")
    # Unless it is the file's first, the first may be only the end of a line.
    whole = whole[bool(begin) :][-_LINES:]
    if begin and not whole:
        return Piece([_TOO_LONG], begin, end)
    end -= len(unfinished)
    return Piece(_lines(whole), end - sum(len(line) + 1 for line in whole), end)


def piece_after(path: Path, start: int) -> Piece:
    """What has come since a place. A reader that is far behind gets the end, and is told so."""
    if _size(path) - start > _WINDOW_BYTES:
        piece = piece_before(path)
        gap = Line(None, "warning", f"{piece.start - start:,} bytes of output are left out here; reload to page back.")
        return piece._replace(lines=[gap, *piece.lines])
    whole = _read(path, start, _WINDOW_BYTES).split(b"\n")[:-1]
    return Piece(_lines(whole), start, start + sum(len(line) + 1 for line in whole))


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _read(path: Path, start: int, count: int) -> bytes:
    try:
        with path.open("rb") as file:
            file.seek(start)
            return file.read(count)
    except FileNotFoundError:  # Not written yet, or pruned.
        return b""


def _lines(stored: list[bytes]) -> list[Line]:
    return [
        Line(at, _style(event), "".join(f"[{job}] " for job in event.jobs) + str(event))
        for at, event in filter(None, map(decode_event, stored))
        if event.level not in ("silent", "detail")
    ]


def _style(event: events.Event) -> str:
    if isinstance(event, events.CheckEnded):
        return "error" if event.problem else "good"
    return _STYLES.get(type(event), event.level)
