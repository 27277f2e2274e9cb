"""The one place where this package, and every package of a higher tier, locks a file."""

import errno
import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from busdev_lock.errors import LockCancelled, explained

POLL_SECONDS = 0.05
READ_ONLY = (errno.EACCES, errno.EPERM, errno.EROFS)


def lock_file(file: IO[Any] | int, *, shared: bool = False, wait: bool = True) -> bool:
    """Lock an open file or folder until it is closed. Without `wait`, return False if another holder is in the way."""
    how = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    if not wait:
        how |= fcntl.LOCK_NB
    try:
        fcntl.flock(file, how)
    except BlockingIOError:
        return False
    return True


@contextmanager
def claim(path: Path, *, note: str = "", keep: bool = False) -> Iterator[bool]:
    """Lock a file without waiting, and yield whether that worked. Unless kept, the file goes with the lock."""
    from filelock import lock_descriptor, unlock_descriptor

    while True:
        with ExitStack() as stack:
            descriptor, writable = _open(path)
            stack.callback(os.close, descriptor)
            if not lock_descriptor(descriptor, blocking=False):
                break
            # Closing alone would not free the lock while another thread is between fork and exec.
            stack.callback(unlock_descriptor, descriptor)
            if not _is_at(descriptor, path):
                continue  # its last holder removed this file after we opened it
            if not keep:
                stack.callback(_remove, descriptor, path)
            if note and writable:
                os.ftruncate(descriptor, 0)
                os.write(descriptor, note.encode(errors="replace"))
            yield True
            return
    yield False


@contextmanager
def try_lock(path: str | Path, *, keep: bool = False) -> Iterator[bool]:
    """Hold `path` for the block, and yield True; or yield False at once, if a live process or thread holds it."""
    path = Path(path)
    with ExitStack() as stack:
        with explained("lock", path):
            path.parent.mkdir(parents=True, exist_ok=True)
            got = stack.enter_context(claim(path, keep=keep))
        yield got


@contextmanager
def waiting_lock(path: str | Path, *, cancelled: Callable[[], bool] = bool, keep: bool = False) -> Iterator[None]:
    """Wait for `path` and hold it for the block. Raise `LockCancelled` if `cancelled` turns true during the wait."""
    while True:
        with try_lock(path, keep=keep) as got:
            if got:
                yield
                return
        if cancelled():
            raise LockCancelled(f"stopped waiting for the lock {path}")
        time.sleep(POLL_SECONDS)


def _open(path: Path) -> tuple[int, bool]:
    # Python's descriptors are not inherited. O_NONBLOCK keeps a FIFO of this name from hanging us.
    flags = os.O_NOFOLLOW | os.O_NONBLOCK
    try:
        return os.open(path, flags | os.O_RDWR | os.O_CREAT, 0o666), True
    except OSError as error:
        if error.errno in READ_ONLY:
            with suppress(FileNotFoundError):
                return os.open(path, flags | os.O_RDONLY), False  # a lock needs no right to write
        raise


def _is_at(descriptor: int, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), path.lstat())
    except FileNotFoundError:
        return False


def _remove(descriptor: int, path: Path) -> None:
    with suppress(OSError):
        if _is_at(descriptor, path):
            path.unlink()
