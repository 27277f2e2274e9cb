"""The added lines of a change, of which there may be more than memory should hold."""

from __future__ import annotations

import marshal
import os
import tempfile
from collections.abc import Iterator
from typing import IO
from weakref import finalize

_Line = tuple[str, int, str]
_BATCH_BYTES = 4 * 1024 * 1024
# What Python needs for a line beside its text.
_LINE_BYTES = 150


class AddedLines:
    """Path, number and text, in the order in which they were added. All but the last batch wait in a temporary file."""

    def __init__(self) -> None:
        self._batch: list[_Line] = []
        self._size = 0
        self._file: IO[bytes] | None = None
        # Where each batch is in the file, and its length.
        self._places: list[tuple[int, int]] = []

    def add(self, path: str, number: int, text: str) -> None:
        self._batch.append((path, number, text))
        self._size += _LINE_BYTES + len(text)
        if self._size > _BATCH_BYTES:
            self._put_away()

    def __iter__(self) -> Iterator[_Line]:
        for start, length in self._places:
            assert self._file
            self._file.seek(start)
            yield from marshal.loads(self._file.read(length))
        yield from self._batch

    def _put_away(self) -> None:
        if self._file is None:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as this object)
            finalize(self, self._file.close)
        self._places.append((self._file.seek(0, os.SEEK_END), self._file.write(marshal.dumps(self._batch))))
        self._batch, self._size = [], 0
