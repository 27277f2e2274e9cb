"""Keeps a few SQLite connections open, since opening one costs more than most queries do."""

from __future__ import annotations

import atexit
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_MOST_IDLE = 4
# Each with what it was opened for. An open file keeps its inode, so no later file of that name can have the same.
_idle: list[tuple[object, sqlite3.Connection]] = []
_idle_lock = threading.Lock()


@contextmanager
def borrowed_connection(path: Path, patience: float) -> Iterator[sqlite3.Connection]:
    """One that has met an error is not used again."""
    key = _key_of(path, patience)
    connection = _take(key) or _connect(path, patience)
    try:
        yield connection
    except BaseException:
        connection.close()
        raise
    if key is None:
        connection.close()
        return
    with _idle_lock:
        _idle.append((key, connection))
        if len(_idle) > _MOST_IDLE:
            _idle.pop(0)[1].close()


def _key_of(path: Path, patience: float) -> object:
    try:
        status = path.stat()
    except OSError:
        return None
    return path, patience, status.st_dev, status.st_ino, status.st_mode


def _take(key: object) -> sqlite3.Connection | None:
    with _idle_lock:
        places = [place for place, (opened_for, _) in enumerate(_idle) if opened_for == key]
        return _idle.pop(places[-1])[1] if places else None


def _connect(path: Path, patience: float) -> sqlite3.Connection:
    path.parent.mkdir(parents=True, exist_ok=True)
    connection = sqlite3.connect(path, timeout=patience, check_same_thread=False)
    try:
        connection.row_factory = sqlite3.Row
        connection.create_function("casefold", 1, lambda text: text and text.casefold(), deterministic=True)
        connection.execute("PRAGMA synchronous = NORMAL")
    except sqlite3.Error:
        connection.close()
        raise
    return connection


@atexit.register
def _close_all() -> None:
    while _idle:
        _idle.pop()[1].close()
