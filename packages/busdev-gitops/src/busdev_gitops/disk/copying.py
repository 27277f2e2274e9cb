"""Copying ignored files from one checkout to another, so that the two share none and the copy names its new place."""

import os
import re
import shutil
import stat
from collections.abc import Collection, Mapping
from pathlib import Path

from busdev_gitops.disk.store import write_atomically
from busdev_gitops.disk.writing import remove_folder

_LARGEST_SCRIPT = 4_000_000


class Moves:
    """Folders and their new places. It changes the paths that lead into them, and no path that merely starts alike."""

    def __init__(self, places: Mapping[Path, Path]) -> None:
        # A new place may lie inside an old one, and a path that leads there has moved already.
        places = {**{new: new for new in places.values()}, **places}
        self._new = {str(old): str(new) for old, new in places.items()}
        self._new |= {old.as_uri(): new.as_uri() for old, new in places.items()}
        olds = "|".join(map(re.escape, sorted(self._new, key=len, reverse=True)))
        self._pattern = re.compile(rf"(?<![\w.-])(?:{olds})(?=[/:;\"'\r\n]|$)")

    def apply(self, text: str) -> str:
        """Return the text with the new paths in it."""
        return self._pattern.sub(lambda found: self._new[found[0]], text)

    def rewrite(self, path: Path) -> None:
        """Put the new paths into a text file."""
        if path.is_symlink() or not path.is_file() or path.stat().st_size > _LARGEST_SCRIPT:
            return
        text = os.fsdecode(path.read_bytes())
        if "\0" not in text and (moved := self.apply(text)) != text:
            replace_text(path, moved)


def replace_text(path: Path, text: str) -> None:
    """Change a copied file. It stays as old as it was, less a little, so that no bytecode made from it is reused."""
    before = path.stat()
    write_atomically(path, os.fsencode(text))
    path.chmod(stat.S_IMODE(before.st_mode))
    os.utime(path, (before.st_atime, before.st_mtime - 2))


def copy_path(source: Path, target: Path, moves: Moves, newest_ns: int, without: Collection[str] = ()) -> None:
    """Copy a file, or a folder but for its entries named in `without`. A kill leaves all of `target` or none of it.

    Copies keep their times, up to `newest_ns`. If `source` is a symlink, what it leads to is copied.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.bus-dev-copy")
    remove_path(partial)
    try:
        if source.is_dir():
            _copy_folder(str(source), str(partial), moves, newest_ns, without)
        else:
            _copy_file(str(source), str(partial), newest_ns)
        partial.rename(target)
    finally:
        remove_path(partial)


def remove_path(path: Path) -> None:
    """Remove a file or a folder that need not exist."""
    if path.is_dir() and not path.is_symlink():
        remove_folder(path, with_files=True)
    else:
        path.unlink(missing_ok=True)


# These two run once for each of some 100,000 files, so they work on strings and descriptors, not on `Path`.
def _copy_folder(source: str, target: str, moves: Moves, newest_ns: int, without: Collection[str]) -> None:
    folders = [(source, target)]
    for old, new in folders:
        os.mkdir(new, os.stat(old).st_mode | stat.S_IRWXU)  # noqa: PTH102, PTH116
        with os.scandir(old) as entries:
            for entry in entries:
                if old is source and entry.name in without:
                    continue
                if entry.is_file(follow_symlinks=False):
                    _copy_file(entry.path, f"{new}/{entry.name}", newest_ns)
                elif entry.is_dir(follow_symlinks=False):
                    folders.append((entry.path, f"{new}/{entry.name}"))
                elif entry.is_symlink():
                    os.symlink(moves.apply(os.readlink(entry.path)), f"{new}/{entry.name}")  # noqa: PTH115, PTH211
    for old, new in folders:
        os.utime(new, ns=(min(os.stat(old).st_mtime_ns, newest_ns),) * 2)  # noqa: PTH116


def _copy_file(source: str, target: str, newest_ns: int) -> None:
    reader = os.open(source, os.O_RDONLY)
    try:
        found = os.fstat(reader)
        writer = os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, found.st_mode)
        try:
            _copy_content(reader, writer, found.st_size)
            os.utime(writer, ns=(min(found.st_mtime_ns, newest_ns),) * 2)
        finally:
            os.close(writer)
    finally:
        os.close(reader)


def _copy_content(reader: int, writer: int, size: int) -> None:
    # Copy on write where the file system can. The call is Linux's, and it refuses to cross file systems.
    try:
        while size > 0 and (copied := os.copy_file_range(reader, writer, size)):
            size -= copied
    except (AttributeError, OSError):
        with open(reader, "rb", closefd=False) as old, open(writer, "wb", closefd=False) as new:
            shutil.copyfileobj(old, new)
