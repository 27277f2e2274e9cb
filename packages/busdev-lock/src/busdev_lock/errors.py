"""The errors of this package."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class LockError(Exception):
    """A lock could not be taken. That is never bad input, so `usage` is false."""

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.hint = hint
        self.usage = False


class LockCancelled(LockError):
    """The caller gave up while it was waiting."""


@contextmanager
def explained(action: str, path: Path) -> Iterator[None]:
    """Turn an error of the system into a LockError that says what was being done."""
    try:
        yield
    except OSError as error:
        hint = "check that the folder exists and is writable, and that the lock is a regular file, not a symlink"
        raise LockError(f"cannot {action} {error.filename or path}: {error.strerror}", hint) from None
