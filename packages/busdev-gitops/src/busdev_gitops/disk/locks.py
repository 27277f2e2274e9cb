"""The one place where this package locks a file. A lock lasts until every copy of its descriptor is closed."""

import fcntl
import time
from typing import IO, Any

from busdev_gitops.errors import GitError

_PATIENCE_SECONDS = 30
_POLL_SECONDS = 0.02


def lock_file(file: IO[Any] | int, *, shared: bool = False, wait: bool = True) -> bool:
    """Lock an open file or folder. Without `wait`, return False if another holder is in the way."""
    how = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    if not wait:
        how |= fcntl.LOCK_NB
    try:
        fcntl.flock(file, how)
    except BlockingIOError:
        return False
    return True


def wait_for_lock(file: IO[Any] | int, problem: str) -> None:
    """Wait for a limited time. A git that was started for the work can outlive the process that was killed."""
    end = time.monotonic() + _PATIENCE_SECONDS
    while not lock_file(file, wait=False):
        if time.monotonic() >= end:
            raise GitError(problem, "try again when it has ended")
        time.sleep(_POLL_SECONDS)
