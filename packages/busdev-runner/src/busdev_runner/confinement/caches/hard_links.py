"""uv, pnpm and Bun install by hard link, so editing an installed file would edit their cache and other projects."""

from __future__ import annotations

import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

_VIRTUALENVS = ("*/pyvenv.cfg", ".tox/*/pyvenv.cfg", ".nox/*/pyvenv.cfg")
# An installer changes the time of one of these.
_PACKAGE_LISTS = ("lib/*/site-packages", ".pnpm", ".bun", "@*")


def installs_in(projects: Iterable[Path]) -> Iterator[Path]:
    for project in projects:
        folders = [project / "node_modules", *(file.parent for name in _VIRTUALENVS for file in project.glob(name))]
        yield from (folder for folder in folders if folder.is_dir() and folder.resolve() == folder)


def separate(install: Path, record: Path) -> int:
    """Replace each hard link with a copy, and count them. `record` spares the walk until something is installed."""
    with suppress(FileNotFoundError):
        if record.read_text(encoding="ascii") == _state(install):
            return 0
    count = 0
    for _, _, names, folder in os.fwalk(install):
        shared = [name for name in names if _is_shared(os.lstat(name, dir_fd=folder))]
        if not shared:
            continue
        before = os.fstat(folder)
        for name in shared:
            _replace_with_copy(name, folder)
        os.utime(folder, ns=(before.st_atime_ns, before.st_mtime_ns))
        count += len(shared)
    record.write_text(_state(install), encoding="ascii")
    return count


def _state(install: Path) -> str:
    folders = [install, *sorted(folder for name in _PACKAGE_LISTS for folder in install.glob(name))]
    return " ".join(str(folder.lstat().st_ctime_ns) for folder in folders)


def _is_shared(found: os.stat_result) -> bool:
    return stat.S_ISREG(found.st_mode) and found.st_nlink > 1


def _replace_with_copy(name: str, folder: int) -> None:
    def opener(path: str, flags: int) -> int:
        return os.open(path, flags | os.O_NOFOLLOW, 0o600, dir_fd=folder)

    partial = f".bus-dev-copy-{os.getpid()}"
    try:
        with open(name, "rb", opener=opener) as original, open(partial, "xb", opener=opener) as copy:
            found = os.fstat(original.fileno())
            shutil.copyfileobj(original, copy)
            copy.flush()
            os.fchmod(copy.fileno(), stat.S_IMODE(found.st_mode))
            os.utime(copy.fileno(), ns=(found.st_atime_ns, found.st_mtime_ns))
        os.rename(partial, name, src_dir_fd=folder, dst_dir_fd=folder)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(partial, dir_fd=folder)
