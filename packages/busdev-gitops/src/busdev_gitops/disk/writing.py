"""Writing and removing working files, never through a symlink. Nothing here recurses: folders can be very deep."""

import errno
import os
import stat
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from busdev_gitops.disk.store import Entry, temporary_beside
from busdev_gitops.index import EXECUTABLE, SYMLINK
from busdev_gitops.pathspecs import behind_symlink, folders_of


def write_entry(root: Path, path: str, entry: Entry, data: bytes, token: str = "") -> None:
    """Replace a file below `root`, whole or not at all."""
    make_folders(root, path)
    target = root / path
    if target.is_dir() and not target.is_symlink():
        remove_folder(target, with_files=False)  # Anything still in there was not asked for.
    temporary = temporary_beside(target, token)
    try:
        if entry.mode == SYMLINK:
            temporary.symlink_to(os.fsdecode(data))
        else:
            temporary.touch(0o777 if entry.mode == EXECUTABLE else 0o666)
            permissions = _permissions(entry, target) or stat.S_IMODE(temporary.stat().st_mode)
            temporary.chmod(0o600)
            temporary.write_bytes(data)
            temporary.chmod(permissions)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def make_folders(root: Path, path: str, permissions: Callable[[str], int | None] = lambda _: None) -> list[str]:
    """Make the folders above `path` that are missing, each open to its owner at least, and return them."""
    if behind_symlink(root, path):
        raise NotADirectoryError(path)
    missing = []
    for folder in folders_of(path):
        if os.access(f"{root}/{folder}", os.F_OK):
            break
        missing.append(folder)
    for folder in reversed(missing):
        wanted = permissions(folder)
        os.mkdir(f"{root}/{folder}", 0o777 if wanted is None else wanted | 0o700)  # noqa: PTH102 (Path is slow here)
    return missing


def remove_file(root: Path, path: str, keep_folder: str = "") -> None:
    """Remove a file or a symlink if it is still there, and the empty folders above it, up to `keep_folder`."""
    target = root / path
    if behind_symlink(root, path) or (target.is_dir() and not target.is_symlink()):
        return
    if target.is_symlink() or target.is_file():
        target.unlink()
    with suppress(OSError):
        for folder in folders_of(path):
            if folder == f"{keep_folder}/":
                break
            os.rmdir(f"{root}/{folder}")  # noqa: PTH106


def remove_folder(top: Path, *, with_files: bool) -> None:
    """Remove a folder and those in it, whatever their permissions. Without `with_files`, any file makes it fail."""
    if top.is_symlink():
        raise NotADirectoryError(errno.ENOTDIR, "it is a symlink", str(top))
    folders = [str(top)]
    for folder in folders:
        if with_files:
            _open_to_owner(folder)
        with os.scandir(folder) as listing:
            items = list(listing)
        for item in items:
            if item.is_dir(follow_symlinks=False):
                folders.append(item.path)
            elif with_files:
                os.unlink(item.path)  # noqa: PTH108
    for folder in reversed(folders):
        os.rmdir(folder)  # noqa: PTH106


def open_folders(top: Path) -> None:
    """Let the owner list and change a folder and those in it. Another user's stay as they are."""
    folders = [] if top.is_symlink() else [str(top)]
    for folder in folders:
        with suppress(OSError):
            _open_to_owner(folder)
            with os.scandir(folder) as listing:
                folders += [item.path for item in listing if item.is_dir(follow_symlinks=False)]


def _open_to_owner(folder: str) -> None:
    """Go and Bazel make folders read-only, and so do tests of error handling."""
    if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
        os.chmod(folder, os.lstat(folder).st_mode | stat.S_IRWXU)  # noqa: PTH101


def _permissions(entry: Entry, target: Path) -> int | None:
    """Where only the executable bit is known, a file keeps the other bits that it has now."""
    if entry.permissions is not None or target.is_symlink() or not target.is_file():
        return entry.permissions
    plain = stat.S_IMODE(target.stat().st_mode) & 0o666
    return plain | (plain & 0o444) >> 2 if entry.mode == EXECUTABLE else plain
