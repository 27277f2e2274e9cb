"""Temporary folders that git may still be using after the process that made them was killed."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from busdev_gitops.disk.locks import lock_file, wait_for_lock
from busdev_gitops.disk.writing import open_folders


@contextmanager
def in_use(folder: Path) -> Iterator[int]:
    """Give a descriptor that keeps `remove_temporary` away for as long as any process has it."""
    with _opened(folder) as descriptor:
        lock_file(descriptor)
        yield descriptor


def remove_temporary(folder: str | Path) -> None:
    """Remove a killed process's folder, once its `git commit` has ended. Git takes a missing index for an empty one."""
    with suppress(OSError), _opened(Path(folder)) as descriptor:
        wait_for_lock(descriptor, "the `git commit` of a killed run is still waiting for a hook or for signing")
    open_folders(Path(folder))
    shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
