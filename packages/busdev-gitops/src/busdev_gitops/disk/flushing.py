"""Making files reach the disk, so that a power cut cannot take a copy after its original is gone."""

import errno
import os
from collections.abc import Iterable
from pathlib import Path

# Past this many files, one flush of everything is quicker than one for each.
MOST_SINGLE_FLUSHES = 200
# The file is gone, is a link, cannot be opened, or lies on a file system that has nothing to flush.
_NOTHING_TO_FLUSH = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.EACCES, errno.EINVAL, errno.ENOTSUP)


def flush(paths: Iterable[Path]) -> None:
    """Wait until these files, and their names in their folders, are on the disk."""
    files = dict.fromkeys(paths)
    if len(files) > MOST_SINGLE_FLUSHES:
        os.sync()
        return
    for path in files | dict.fromkeys(file.parent for file in files):
        try:
            _flush_one(path)
        except OSError as error:
            if error.errno not in _NOTHING_TO_FLUSH:
                raise


def _flush_one(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
