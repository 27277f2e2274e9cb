"""What a working tree holds of autorun files and of other repositories' settings. No git is run to find out."""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from busdev_gitops.planted.names import is_autorun

_LARGEST_COPY = 1 << 20
_SETTLED_NANOSECONDS = 3 * 10**9
_OPEN = stat.S_IRUSR | stat.S_IXUSR
_GIT_NAMES = (".git", "head", "commondir", "objects", "refs")
_GIT_CONTROLS = ("config", "config.worktree", "commondir")


class FileState(NamedTuple):
    """The type and execute bit of a file, and its bytes as Latin-1 text: for a link, those of its target."""

    mode: int
    content: str
    # False if `content` only describes the file, which is large or special.
    is_whole: bool = True

    @property
    def data(self) -> bytes:
        return self.content.encode("latin-1")


Files = dict[str, FileState]


@dataclass
class Survey:
    """Paths are from the root of the working tree."""

    # The files of each autorun file or folder, and the inode of the folder that holds it.
    autorun: dict[str, Files] = field(default_factory=dict)
    holders: dict[str, int] = field(default_factory=dict)
    # The settings and hooks of each git directory, by their names in it.
    git_dirs: dict[str, Files] = field(default_factory=dict)
    # Each `.git` that is a file or a link.
    pointers: Files = field(default_factory=dict)
    unreadable: list[str] = field(default_factory=list)

    def add_autorun(self, root: Path, paths: Collection[str]) -> None:
        for path in sorted(paths):
            with suppress(OSError):
                self.holders[path] = (root / path).parent.stat().st_ino
                self.autorun[path] = dict(_files_at(root, path))

    def encode(self) -> dict[str, Any]:
        return {
            "autorun": self.autorun,
            "holders": self.holders,
            "git_dirs": self.git_dirs,
            "pointers": self.pointers,
            "unreadable": self.unreadable,
        }

    @classmethod
    def decode(cls, data: dict[str, Any]) -> Survey:
        def files(table: dict[str, Any]) -> Files:
            return {path: FileState(*state) for path, state in table.items()}

        return cls(
            autorun={root: files(table) for root, table in data["autorun"].items()},
            holders=data["holders"],
            git_dirs={folder: files(table) for folder, table in data["git_dirs"].items()},
            pointers=files(data["pointers"]),
            unreadable=data["unreadable"],
        )


class Place(NamedTuple):
    """A working tree and its git directories."""

    root: Path
    git_dir: Path
    common_dir: Path


def take_survey(place: Place, named: Collection[str], since: Survey | None = None) -> Survey:
    """Look at the whole tree, ignored folders too. `named` has the autorun paths that settings name."""
    survey = Survey()
    root = place.root
    modules = os.path.relpath(place.git_dir / "modules", root)
    # Each folder, and whether it is among the working files, or holds only the git directories of submodules.
    waiting = [(".", True), (modules, False)]
    roots = {path for path in named if os.path.lexists(root / path)}
    while waiting:
        folder, is_working = waiting.pop()
        entries = _entries(root, folder, survey, since)
        prefix = "" if folder == "." else f"{folder}/"
        if ".git" in entries and prefix and _is_own_worktree(place, root / folder):
            continue
        if _is_git_dir(folder, entries):
            survey.git_dirs[folder] = _git_controls(root / folder)
            if not is_working:
                waiting.append((f"{prefix}modules", False))
                continue
        parent = folder.rpartition("/")[2]
        # Published packages are full of their authors' settings, which nothing here obeys.
        may_autorun = is_working and "node_modules/" not in prefix
        for name, entry in entries.items():
            is_git = len(name) == 4 and name.lower() == ".git"
            if entry.is_dir(follow_symlinks=False):
                if not (is_git and entry.path == f"{place.git_dir}"):
                    waiting.append((prefix + name, is_working and not is_git))
            elif is_git and (state := file_state(Path(entry.path))):
                survey.pointers[prefix + name] = state
            if may_autorun and is_autorun(parent, name, is_link=entry.is_symlink()):
                roots.add(prefix + name)
    # A new link is taken out, and must not take the files that it leads to with it.
    if since is None:
        roots = roots.union(*(_linked_from(root, path) for path in roots))
    survey.add_autorun(root, roots)
    return survey


def file_state(path: Path) -> FileState | None:
    """Return None for a folder, and where there is nothing."""
    try:
        status = path.lstat()
    except OSError:
        return None
    mode = stat.S_IFMT(status.st_mode) | (status.st_mode & stat.S_IXUSR)
    if stat.S_ISDIR(mode):
        return None
    with suppress(OSError):
        if stat.S_ISLNK(mode):
            return FileState(mode, os.fsencode(path.readlink()).decode("latin-1"))
        if stat.S_ISREG(mode) and status.st_size <= _LARGEST_COPY:
            return FileState(stat.S_IFREG | stat.S_IMODE(status.st_mode), path.read_bytes().decode("latin-1"))
    return FileState(mode, f"{status.st_size} {status.st_ctime_ns}", is_whole=False)


def git_dir_behind(pointer: Path) -> Path:
    """Return the folder that a `.git` file or link leads to."""
    state = file_state(Path(os.path.realpath(pointer)))
    named = os.fsdecode(state.data).removeprefix("gitdir: ").rstrip("\r\n") if state else pointer.name
    return Path(os.path.realpath(pointer.parent / named.replace("\0", "/\n")))


def common_dir_of(git_dir: Path) -> Path:
    """Return the folder from which git takes the settings of `git_dir`."""
    state = file_state(git_dir / "commondir")
    named = os.fsdecode(state.data).rstrip("\r\n") if state else "."
    if state and not (stat.S_ISREG(state.mode) and state.is_whole and "\0" not in named):
        return git_dir / "commondir"
    return Path(os.path.realpath(git_dir / named))


def _entries(root: Path, folder: str, survey: Survey, since: Survey | None) -> dict[str, os.DirEntry[str]]:
    path = f"{root}/{folder}" if folder != "." else str(root)
    try:
        status = os.stat(path)  # noqa: PTH116 - quicker
        is_closed = status.st_mode & _OPEN != _OPEN and not os.access(path, os.R_OK | os.X_OK)
        if since and is_closed and folder not in since.unreadable:
            # Git can pass through a folder that cannot be listed.
            Path(path).chmod(status.st_mode | _OPEN)
        # A folder that has just changed could change again within the same tick of the file system's clock.
        if time.time_ns() - status.st_ctime_ns < _SETTLED_NANOSECONDS:
            return _list(path)
        return _list_unchanged(path, status.st_ino, status.st_ctime_ns)
    except PermissionError:
        survey.unreadable.append(folder)
    except OSError:
        pass  # It is gone, or was never there.
    return {}


def _list(path: str) -> dict[str, os.DirEntry[str]]:
    """The entries that matter to a survey."""
    parent = path.rpartition("/")[2]
    with os.scandir(path) as entries:
        return {
            entry.name: entry
            for entry in entries
            if not entry.is_file(follow_symlinks=False)
            or entry.name.lower() in _GIT_NAMES
            or is_autorun(parent, entry.name, is_link=False)
        }


@lru_cache(maxsize=1 << 17)
def _list_unchanged(path: str, _inode: int, _changed_at: int) -> dict[str, os.DirEntry[str]]:
    """A run surveys its tree before and after every process, and `node_modules` is large."""
    return _list(path)


def _is_git_dir(folder: str, entries: Collection[str]) -> bool:
    if folder[-5:].lower() in (".git", "/.git"):
        return True
    return "HEAD" in entries and ("commondir" in entries or ("objects" in entries and "refs" in entries))


def _is_own_worktree(place: Place, folder: Path) -> bool:
    """A linked worktree of the same repository is someone else's place of work."""
    git_dir = git_dir_behind(folder / ".git")
    back = file_state(git_dir / "gitdir")
    if git_dir.parent != place.common_dir / "worktrees" or common_dir_of(git_dir) != place.common_dir or not back:
        return False
    return os.path.normpath(git_dir / os.fsdecode(back.data).rstrip("\n")) == str(folder / ".git")


def _git_controls(git_dir: Path) -> Files:
    found = {name: state for name in _GIT_CONTROLS if (state := file_state(git_dir / name))}
    hooks = (name for name in _files_at(git_dir, "hooks") if not name[0].endswith(".sample"))
    return found | dict(hooks)


def _files_at(root: Path, path: str) -> Iterator[tuple[str, FileState]]:
    if state := file_state(root / path):
        yield path, state
        return
    with suppress(OSError):
        for entry in sorted((root / path).iterdir()):
            # Python writes these beside a hook that it imports, and so does bus-dev its lock.
            if entry.name != "__pycache__" and not entry.name.startswith(".bus-dev.lock"):
                yield from _files_at(root, f"{path}/{entry.name}")


def _linked_from(root: Path, path: str) -> set[str]:
    """The autorun files that are really elsewhere in the tree, with a link in their place."""
    found: set[str] = set()
    for name, state in _files_at(root, path):
        if not stat.S_ISLNK(state.mode):
            continue
        link = root / name
        places = [link]
        if link.is_dir() and not is_autorun(link.parent.name, link.name, is_link=False) and name == path:
            places = [inner for inner in link.iterdir() if is_autorun(link.name, inner.name, is_link=False)]
        targets = (Path(os.path.realpath(place)) for place in places)
        found.update(str(target.relative_to(root)) for target in targets if root in target.parents)
    return found
