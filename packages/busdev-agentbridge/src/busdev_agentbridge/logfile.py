"""Follow the JSON lines that an agent appends to its own record of a session."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path

from .values import Json


class LogFile:
    """The file in `folder` that matches `pattern`, which need not exist yet."""

    def __init__(self, folder: Path, pattern: str) -> None:
        self._folder, self._pattern = folder, pattern
        self._path: Path | None = None
        self._offset = 0

    def new_records(self, *marks: bytes) -> Iterator[Json]:
        """Yield the records since the last call. Only a line that holds one of `marks` is parsed."""
        with contextlib.suppress(OSError):
            self._path = self._path or max(self._folder.glob(self._pattern), default=None)
            if self._path is None:
                return
            with self._path.open("rb") as file:
                file.seek(self._offset)
                for line in file:
                    if not line.endswith(b"\n"):
                        return
                    self._offset += len(line)
                    if any(mark in line for mark in marks) and (record := _parsed(line)):
                        yield record


def _parsed(line: bytes) -> Json | None:
    try:
        record = json.loads(line)
    except ValueError:
        return None
    return record if isinstance(record, dict) else None
