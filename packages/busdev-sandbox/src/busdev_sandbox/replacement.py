"""Filling a folder that confined processes can write. They may have left a link anywhere in it, so none is followed."""

from __future__ import annotations

import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from busdev_sandbox.launcher import INSIDE

_ORIGINALS = f"{INSIDE}/originals"
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


def original_path(path: str | Path) -> str:
    """Return where a process sees a real path that lies in one of the policy's `originals`."""
    return f"{_ORIGINALS}{path}"


class Replacement:
    """A value of `Policy.replaced`. Each `name` is a path relative to it, with no `..`."""

    def __init__(self, folder: str | Path) -> None:
        self._folder = str(folder)

    def link(self, name: str, target: str) -> None:
        """Make a link, unless something has that name already."""
        if not os.path.lexists(f"{self._folder}/{name}"):
            with self._parent(name) as (parent, last), suppress(FileExistsError):
                os.symlink(target, last, dir_fd=parent)

    def link_all(self, name: str, entries: Iterable[str], target: str) -> None:
        """Make the folder `name`, with a link to each of these entries of the folder `target`."""
        with self._parent(f"{name}/.") as (folder, _):
            for entry in entries:
                with suppress(FileExistsError):
                    os.symlink(f"{target}/{entry}", entry, dir_fd=folder)

    def remove_folder(self, name: str) -> None:
        """Remove a folder with all that is in it."""
        with self._parent(name, create=False) as (parent, last):
            shutil.rmtree(last, dir_fd=parent)

    def unlink(self, name: str) -> None:
        """Remove `name` if it is a link to one of the originals."""
        with suppress(FileNotFoundError), self._parent(name, create=False) as (parent, last):
            is_link = stat.S_ISLNK(os.lstat(last, dir_fd=parent).st_mode)
            if is_link and os.readlink(last, dir_fd=parent).startswith(f"{_ORIGINALS}/"):
                os.unlink(last, dir_fd=parent)

    def copy(self, name: str, source: str | Path) -> None:
        """Copy a file with its time, unless `name` is at least as new."""
        changed_at = Path(source).stat().st_mtime_ns
        with suppress(FileNotFoundError):
            if os.lstat(f"{self._folder}/{name}").st_mtime_ns >= changed_at:
                return
        mode = 0o755 if os.access(source, os.X_OK) else 0o644
        partial = f".copy-{os.urandom(8).hex()}"
        with self._parent(name) as (parent, last), Path(source).open("rb") as original:
            descriptor = os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode, dir_fd=parent)
            try:
                with os.fdopen(descriptor, "wb") as copy:
                    shutil.copyfileobj(original, copy)
                    copy.flush()
                    os.utime(descriptor, ns=(changed_at, changed_at))
                os.rename(partial, last, src_dir_fd=parent, dst_dir_fd=parent)
            finally:
                with suppress(FileNotFoundError):
                    os.unlink(partial, dir_fd=parent)

    def place_for(self, name: Path, replaced: Path) -> Path:
        """Return where to mount the real `replaced / name`: at that path, or behind a link on the way to it."""
        for step in reversed([name, *name.parents[:-1]]):
            path = Path(self._folder, step)
            if not path.is_symlink():
                continue
            if str(path.readlink()) == original_path(replaced / step):
                return Path(original_path(replaced / name))
            # Bubblewrap would follow it.
            with suppress(FileNotFoundError), self._parent(str(step)) as (parent, last):
                os.unlink(last, dir_fd=parent)
        return replaced / name

    @contextmanager
    def _parent(self, name: str, *, create: bool = True) -> Iterator[tuple[int, str]]:
        *folders, last = name.split("/")
        if name.startswith("/") or ".." in (*folders, last):
            raise ValueError(f"{name} is not a path inside the folder")
        descriptor = os.open(self._folder, _FOLDER)
        try:
            for folder in folders:
                if create:
                    with suppress(FileExistsError):
                        os.mkdir(folder, dir_fd=descriptor)
                outer = descriptor
                descriptor = os.open(folder, _FOLDER, dir_fd=outer)
                os.close(outer)
            yield descriptor, last
        finally:
            os.close(descriptor)
