"""A private folder of raw file contents, which no filter changes and `git gc` cannot reach."""

import io
import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from busdev_gitops.index import EXECUTABLE, REGULAR, SYMLINK
from busdev_gitops.repository import Repository

LARGEST_COPY = 50 * 1024 * 1024
_BATCH = 200


class Entry(NamedTuple):
    """A working file: its git mode and the blob id of its raw bytes; `stamp` is its stat data when it was read."""

    mode: str
    id: str
    permissions: int | None = None
    stamp: str = ""


def same_file(one: Entry | None, other: Entry | None) -> bool:
    """Tell whether two entries have the same mode and bytes, or are both absent."""
    return (one and one[:2]) == (other and other[:2])


@dataclass(frozen=True)
class Store:
    """Contents by blob id, so that a copy can be compared with an index entry."""

    folder: Path

    def open(self) -> int:
        """Make the folder, for its owner only, and return the time by the file system's clock."""
        (self.folder / "objects").mkdir(mode=0o700, parents=True, exist_ok=True)
        os.utime(self.folder)
        return self.folder.stat().st_mtime_ns

    def path(self, blob: str) -> Path:
        """Return where the content with this id is kept."""
        return self.folder / "objects" / blob

    def read(self, blob: str) -> bytes | None:
        """Return the content with this id, if it is here."""
        return self.path(blob).read_bytes() if self.path(blob).exists() else None

    def add(self, data: bytes, algorithm: str = "sha1") -> str:
        """Keep `data` and return its id."""
        if not (path := self.path(_blob_id(algorithm, len(data), [data]))).exists():
            write_atomically(path, data)
        return path.name

    def keep(self, path: Path, algorithm: str, earlier: Entry | None, earlier_time: int) -> Entry | None:
        """Copy a working file, unless `earlier` still describes it. A folder, a socket or nothing gives None."""
        try:
            found = path.lstat()
        except (FileNotFoundError, NotADirectoryError):
            return None
        if stat.S_ISLNK(found.st_mode):
            target = os.readlink(bytes(path))  # noqa: PTH115 (Path.readlink would tidy the target)
            return Entry(SYMLINK, self.add(target, algorithm))
        if not stat.S_ISREG(found.st_mode):
            return None
        stamp = f"{found.st_size}:{found.st_mtime_ns}:{found.st_ctime_ns}:{found.st_ino}"
        large = found.st_size > LARGEST_COPY
        # A file written in the same tick as the earlier snapshot can have changed under the same stamp.
        unchanged = earlier and earlier.stamp == stamp and found.st_ctime_ns < earlier_time
        if earlier and unchanged and (large or self.path(earlier.id).exists()):
            return earlier
        try:
            file = path.open("rb")
        except FileNotFoundError:
            return None
        except PermissionError:
            blob = f"unreadable-{stamp}"
        else:
            with file:
                chunks = iter(lambda: file.read(1 << 20), b"")
                blob = _blob_id(algorithm, found.st_size, chunks) if large else self.add(file.read(), algorithm)
        return Entry(EXECUTABLE if found.st_mode & stat.S_IXUSR else REGULAR, blob, stat.S_IMODE(found.st_mode), stamp)


def _blob_id(algorithm: str, size: int, chunks: Iterable[bytes]) -> str:
    import hashlib

    digest = hashlib.new(algorithm, b"blob %d\0" % size, usedforsecurity=False)
    for chunk in chunks:
        digest.update(chunk)
    return digest.hexdigest()


def temporary_beside(path: Path) -> Path:
    """Return an unused name in the folder of `path`."""
    return path.with_name(f".bus-dev-{os.urandom(8).hex()}")


def write_atomically(path: Path, data: bytes) -> None:
    """Write a file so that a reader finds all of it or none."""
    temporary = temporary_beside(path)
    try:
        temporary.write_bytes(data)
        temporary.replace(path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise


def read_blobs(repo: Repository, blobs: Sequence[str]) -> Iterator[bytes | None]:
    """Yield the content of each of the repository's blobs, or None for one that it lacks."""
    for start in range(0, len(blobs), _BATCH):
        batch = blobs[start : start + _BATCH]
        output = io.BytesIO(repo.git("cat-file", "--batch", stdin="\n".join([*batch, ""]).encode(), check=False))
        for _ in batch:
            header = output.readline().split()
            yield output.read(int(header[2]) + 1)[:-1] if len(header) == 3 else None
