"""One value for the state of many files, from what `stat` says of them. No content is read."""

import hashlib
import os
import stat
from collections.abc import Collection
from pathlib import Path

# What running a program writes beside it, and a linked project's history.
_NEVER_INPUT = frozenset({"__pycache__", ".git", ".DS_Store", ".pytest_cache", ".mypy_cache", ".ruff_cache"})


class Stamp:
    """Grows with each path that is added. Links are followed, but not into `project`, whose files Git knows."""

    def __init__(self, project: Path) -> None:
        self._project = project.resolve()
        self._hash = hashlib.sha256()
        self._walked: set[str] = set()
        # When the last of the files and folders was changed.
        self.newest_ns = 0

    @property
    def digest(self) -> str:
        """The value for all that was added so far."""
        return self._hash.hexdigest()

    def add_tree(self, path: Path, without: Collection[str] = ()) -> None:
        """Add a file, or a folder with all that is in it, but for its own entries that `without` names."""
        top = os.path.realpath(path)
        waiting = [top] if self._add(top) else []
        while waiting:
            folder = waiting.pop()
            if folder in self._walked:
                continue
            self._walked.add(folder)
            for entry in _entries(folder):
                if folder is top and entry.name in without:
                    continue
                if entry.is_symlink():
                    waiting += self._add_link(entry.path)
                elif self._add(entry.path):
                    waiting.append(entry.path)

    def add_entries(self, path: Path) -> None:
        """Add a file, or what lies directly in a folder."""
        folder = os.path.realpath(path)
        if self._add(folder):
            for entry in _entries(folder):
                self._add(entry.path)

    def add_name(self, name: str) -> None:
        """Add what is not on the disk."""
        self._hash.update(os.fsencode(f"{name}\0"))

    def is_outside(self, path: Path) -> bool:
        """Tell whether a path neither lies in the project nor holds it."""
        real = Path(os.path.realpath(path))
        return not (real.is_relative_to(self._project) or self._project.is_relative_to(real))

    def _add_link(self, link: str) -> list[str]:
        """Return the folder that the link leads to, if that has to be walked too."""
        target = os.path.realpath(link)
        self._hash.update(os.fsencode(f"{link}\0{target}\0"))
        if self.is_outside(Path(target)) and self._add(target):
            return [target]
        return []

    def _add(self, path: str) -> bool:
        """Tell whether the path is a folder. This runs for some 100,000 files, so it takes no `Path`."""
        try:
            found = os.stat(path)  # noqa: PTH116
        except OSError:
            return False
        is_folder = stat.S_ISDIR(found.st_mode)
        marks = f"{path}\0{found.st_ino} {found.st_mode}"
        if stat.S_ISREG(found.st_mode):
            marks += f" {found.st_size} {found.st_mtime_ns}"
            # pnpm and uv link a package's files from their store, and each new link counts as a change of the file.
            if found.st_nlink == 1:
                marks += f" {found.st_ctime_ns}"
        if is_folder or stat.S_ISREG(found.st_mode):
            self.newest_ns = max(self.newest_ns, found.st_ctime_ns)
        self._hash.update(os.fsencode(f"{marks}\0"))
        return is_folder


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted((entry for entry in entries if entry.name not in _NEVER_INPUT), key=lambda entry: entry.name)
    except OSError:
        return []  # A check cannot read it either.
