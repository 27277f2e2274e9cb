"""What was read from files earlier. The key is the hash of a file's content, so a value cannot be stale."""

import json
from contextlib import suppress
from typing import Any, NamedTuple

from busdev_tasks.files.state import State, digest


class Cache(NamedTuple):
    """One cache file. What was saved under another `version` is not loaded."""

    state: State
    name: str
    version: int

    def load(self) -> dict[str, list[Any]]:
        with suppress(OSError, ValueError):
            header, _, body = (self.state.folder / f"{self.name}.cache").read_bytes().partition(b"\n")
            if header == self._header(body):
                return dict(json.loads(body))
        return {}

    def save(self, values: dict[str, list[Any]]) -> None:
        # No lock and no rename: a torn cache fails its checksum and is made again.
        body, path = json.dumps(values, separators=(",", ":")).encode(), self.state.folder / f"{self.name}.cache"
        with suppress(OSError):
            self.state.prepare()
            path.unlink(missing_ok=True)  # It could be a symlink that came with a clone.
            path.write_bytes(self._header(body) + b"\n" + body)

    def _header(self, body: bytes) -> bytes:
        return f"{self.version} {digest(body)}".encode()
