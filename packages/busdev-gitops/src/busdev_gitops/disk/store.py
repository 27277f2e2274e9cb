"""A private folder of raw file contents, which no filter changes and `git gc` cannot reach."""

import io
import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from busdev_gitops.disk.flushing import flush
from busdev_gitops.index import EXECUTABLE, REGULAR, SYMLINK
from busdev_gitops.repository import Repository

LARGEST_COPY = 50 * 1024 * 1024
GENERATION, GROWTH = "generation", "growth"
_BATCH = 200


class Entry(NamedTuple):
    """A working file: its git mode and the blob id of its raw bytes; `stamp` is its stat data when it was read."""

    mode: str
    id: str
    permissions: int | None = None
    stamp: str = ""


def same_file(one: Entry | None, other: Entry | None) -> bool:
    """Tell whether two entries have the same mode and bytes, or are both absent."""
    if one and other and one.permissions is not None and other.permissions is not None:
        return (one.id, one.permissions) == (other.id, other.permissions)
    return (one and one[:2]) == (other and other[:2])


def stamp_of(found: os.stat_result) -> str:
    """Return a value that changes when the file does."""
    return f"{found.st_size}:{found.st_mtime_ns}:{found.st_ctime_ns}:{found.st_ino}"


def stamp_at(path: Path) -> str:
    """Return the stamp of a file or a link. It is empty where there is none, and so nothing to lose."""
    try:
        found = path.lstat()
    except OSError:
        return ""
    return "" if stat.S_ISDIR(found.st_mode) else stamp_of(found)


class Store:
    """Saved snapshots in `folder`, and contents by blob id, so that a copy can be compared with an index entry.

    The contents are below `folder` too, or below `shared`, where the snapshots of many stores hold them once.
    """

    def __init__(self, folder: Path, shared: Path | None = None, generation: str = "") -> None:
        self.folder, self.shared = folder, shared
        self.objects = (shared or folder) / "objects"
        # Names one life of the shared folder: a snapshot from another life cannot count on its contents.
        self.generation = generation
        self._added = 0
        self._unflushed: list[Path] = []

    def open(self) -> int:
        """Make the folders, for their owner only, and return the time by the file system's clock."""
        self.folder.mkdir(parents=True, exist_ok=True)
        self.objects.mkdir(mode=0o700, parents=True, exist_ok=True)
        if self.shared:
            if not self.path(GENERATION).exists():
                write_atomically(self.path(GENERATION), os.urandom(8).hex().encode())
            self.generation = self.path(GENERATION).read_text()
        os.utime(self.folder)
        return self.folder.stat().st_mtime_ns

    def save(self, path: Path, document: bytes) -> None:
        """Write a document that names contents of the store. The contents reach the disk first."""
        self.finish_adding()
        write_atomically(path, document)
        flush([path, path.parent])

    def finish_adding(self) -> None:
        """Flush what was added to the disk, and count it, so that nobody has to measure all of the shared folder."""
        flush(self._unflushed)
        self._unflushed.clear()
        if self.shared and self._added:
            with self.path(GROWTH).open("a") as file:
                file.write(f"{self._added}\n")
        self._added = 0

    def path(self, blob: str) -> Path:
        """Return where the content with this id is kept."""
        return self.objects / blob

    def has(self, blob: str) -> bool:
        """Tell whether the content with this id is here."""
        return os.access(f"{self.objects}/{blob}", os.F_OK)

    def read(self, blob: str) -> bytes | None:
        """Return the content with this id, if it is here."""
        return self.path(blob).read_bytes() if self.has(blob) else None

    def add(self, data: bytes, algorithm: str = "sha1") -> str:
        """Keep `data` and return its id."""
        if not self.has(blob := blob_id(algorithm, len(data), [data])):
            write_atomically(self.path(blob), data, 0o600)
            self._unflushed.append(self.path(blob))
            self._added += len(data)
        return blob

    def link(self, source: str, name: str) -> None:
        """Keep a file that is never changed in place, of any size, under `name`."""
        if not self.has(name):
            link_or_copy(Path(source), self.path(name))
            self._added += self.path(name).stat().st_size

    def keep(
        self, path: str | Path, algorithm: str, earlier: Entry | None = None, earlier_time: int = 0, held: bool = False
    ) -> Entry | None:
        """Copy a working file, unless `earlier` still describes it. A folder, a socket or nothing gives None.

        `held` says that the content of `earlier` is known to be here.
        """
        try:
            found = os.lstat(path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        if stat.S_ISLNK(found.st_mode):
            target = os.readlink(os.fsencode(path))  # noqa: PTH115 (Path.readlink would tidy the target)
            return Entry(SYMLINK, self.add(target, algorithm))
        if not stat.S_ISREG(found.st_mode):
            return None
        stamp, large = stamp_of(found), found.st_size > LARGEST_COPY
        # A file written in the same tick as the earlier snapshot can have changed under the same stamp.
        unchanged = earlier and earlier.stamp == stamp and found.st_ctime_ns < earlier_time
        if earlier and unchanged and (held or large or self.has(earlier.id)):
            return earlier
        try:
            file = io.FileIO(path)
        except FileNotFoundError:
            return None
        except PermissionError:
            blob = f"unreadable-{stamp}"
        else:
            with file:
                chunks = iter(lambda: file.read(1 << 20), b"")
                blob = blob_id(algorithm, found.st_size, chunks) if large else self.add(file.read(), algorithm)
        return Entry(EXECUTABLE if found.st_mode & stat.S_IXUSR else REGULAR, blob, stat.S_IMODE(found.st_mode), stamp)


def algorithm_of(object_id: str) -> str:
    """Return the hash function of the repository that has this id."""
    return "sha1" if len(object_id) == 40 else "sha256"


def blob_id(algorithm: str, size: int, chunks: Iterable[bytes]) -> str:
    """Return the id that git gives to these bytes."""
    import hashlib

    digest = hashlib.new(algorithm, b"blob %d\0" % size, usedforsecurity=False)
    for chunk in chunks:
        digest.update(chunk)
    return digest.hexdigest()


def temporary_beside(path: Path, token: str = "") -> Path:
    """Return an unused name in the folder of `path`. With a journal's `token`, it can be found after a kill."""
    return path.with_name(f".bus-dev-{token or os.urandom(8).hex()}")


def write_atomically(path: Path, data: bytes, permissions: int = 0o666) -> None:
    """Write a file so that a reader finds all of it or none."""
    temporary = temporary_beside(path)
    try:
        with os.fdopen(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, permissions), "wb") as file:
            file.write(data)
        temporary.replace(path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise


def link_or_copy(source: Path, target: Path, token: str = "") -> None:
    """Give a file that is never changed in place a second name, or a copy where links are not possible."""
    try:
        with suppress(FileExistsError):
            target.hardlink_to(source)
    except OSError:
        import shutil

        temporary = temporary_beside(target, token)
        try:
            shutil.copy(source, temporary)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)


def read_blobs(repo: Repository, blobs: Sequence[str]) -> Iterator[bytes | None]:
    """Yield the content of each of the repository's blobs, or None for one that it lacks."""
    for start in range(0, len(blobs), _BATCH):
        batch = blobs[start : start + _BATCH]
        output = io.BytesIO(repo.git("cat-file", "--batch", stdin="\n".join([*batch, ""]).encode(), check=False))
        for _ in batch:
            header = output.readline().split()
            yield output.read(int(header[2]) + 1)[:-1] if len(header) == 3 else None
