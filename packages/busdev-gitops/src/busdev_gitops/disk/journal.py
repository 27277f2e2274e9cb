"""A note of work under way on a working tree, from which another process can finish it after a kill."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from busdev_gitops.disk.flushing import flush
from busdev_gitops.disk.locks import lock_file, wait_for_lock
from busdev_gitops.errors import GitError
from busdev_gitops.repository import Repository, file_errors

_VERSION = 1
_PREFIX = "busdev-journal-"


@dataclass(frozen=True)
class Journal:
    """Whoever does the work has a lock on `file`. `token` is in the name of each temporary file that it makes."""

    path: Path
    file: IO[bytes]
    token: str
    data: dict[str, Any]


@contextmanager
def journalled(repo: Repository, kind: str, data: dict[str, Any]) -> Iterator[Journal]:
    """Keep a journal while the block runs. It is on the disk before the block begins, and stays if the block raises."""
    token = os.urandom(8).hex()
    path = repo.git_dir / f"{_PREFIX}{kind}-{token}"
    with file_errors(f"cannot write {path}"):
        file = path.open("x+b", buffering=0)
    with file:
        with file_errors(f"cannot write {path}"):
            lock_file(file)
            text = json.dumps({"version": _VERSION, **data}).encode()
            while text:
                text = text[file.write(text) :]
            flush([path])
        yield Journal(path, file, token, data)
        path.unlink(missing_ok=True)


def abandoned(repo: Repository, kind: str, *, wait: bool = True) -> Iterator[Journal]:
    """Yield each journal whose work was cut short. It is removed when the caller comes back for the next.

    Without `wait`, one whose work is still under way is skipped.
    """
    for path in sorted(repo.git_dir.glob(f"{_PREFIX}{kind}-*")):
        with suppress(FileNotFoundError), path.open("r+b") as file:
            if not wait and not lock_file(file, wait=False):
                continue
            wait_for_lock(file, f"another process is still changing the files in {repo.root}")
            if not path.exists():
                continue
            try:
                data = json.loads(file.read())
            except ValueError:
                data = None  # It was cut short itself, so the work had not begun.
            if data and data["version"] != _VERSION:
                raise GitError(f"{path} was written by a later release", "upgrade bus-dev")
            if data:
                yield Journal(path, file, path.name.rpartition("-")[2], data)
            path.unlink()
