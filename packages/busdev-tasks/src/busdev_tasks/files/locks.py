"""The one place where this package locks a file or a folder."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

LOCK_SECONDS = 60


class LockTimeout(Exception):
    """Another process held the lock for all of `LOCK_SECONDS`."""


@contextmanager
def holding_file(path: Path) -> Iterator[None]:
    """Hold a lock file for the block."""
    from filelock import FileLock, Timeout

    try:
        held = FileLock(path).acquire(timeout=LOCK_SECONDS)
    except Timeout as error:
        raise LockTimeout from error
    with held:
        yield


@contextmanager
def taking_turns(folder: Path) -> Iterator[None]:
    """Lock a folder itself, which writes nothing. Where that cannot be done, go on: `check` finds a duplicate id."""
    with ExitStack() as stack:
        with suppress(ImportError, OSError):
            import fcntl

            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            for _ in range(LOCK_SECONDS * 50):
                with suppress(BlockingIOError):
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                time.sleep(0.02)
        yield
