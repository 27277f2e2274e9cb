"""Finding the ignored files that are worth a copy, with a bound on the work however large a folder is."""

import heapq
import os
from collections import deque
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from pathlib import Path

from busdev_gitops.disk.placement import LABEL
from busdev_gitops.pathspecs import folders_of
from busdev_gitops.places import git_dir_of
from busdev_gitops.snapshots.backups import kinds
from busdev_gitops.snapshots.snapshot import Snapshot, locate

# Files and folders. No one folder may take more than half.
MOST_ENTRIES = 10_000
# In folders that are too full, this many names in all are searched for secrets and databases.
MOST_SEARCHED = 200_000
_MOST_PICKED = 50


@dataclass
class Found:
    """Paths from the top root. A folder ends in a slash."""

    files: list[str] = field(default_factory=list)
    # Folders that hold a repository of their own.
    repositories: list[str] = field(default_factory=list)
    # Files and folders that were left out, though no tool would make them again.
    left_out: list[str] = field(default_factory=list)


def find_ignored(snapshot: Snapshot) -> Found:
    """List what the snapshot knows to be ignored, and what is in the ignored folders."""
    root = snapshot.repo.root
    is_remade = cache(lambda folder: kinds.is_remade_folder(root, folder.removesuffix("/")))
    ignored = sorted(prefix + name for prefix, layer in snapshot.layers.items() for name in layer.ignored)
    # Git lists the entries of a folder that ignores itself, as a virtual environment does, and not the folder.
    ignored = [path for path in ignored if not any(map(is_remade, folders_of(path)))]
    walk = _Walk(snapshot)
    walk.add_single_files([path for path in ignored if not path.endswith("/")])
    walk.add_folders([path for path in ignored if path.endswith("/")])
    return walk.found


class _Walk:
    def __init__(self, snapshot: Snapshot) -> None:
        self.found = Found()
        self._snapshot = snapshot
        self._root = snapshot.repo.root
        self._entries_left = MOST_ENTRIES
        self._names_left = MOST_SEARCHED

    def add_single_files(self, paths: list[str]) -> None:
        wanted = sorted(filter(self._is_wanted, paths), key=kinds.worth_of)
        taken = wanted[: MOST_ENTRIES // 2]
        self.found.files += taken
        self.found.left_out += wanted[len(taken) :]
        self._entries_left -= len(taken)

    def add_folders(self, tops: list[str]) -> None:
        """The ignored folder that has had the fewest entries goes next, so a huge one cannot crowd out the rest."""
        turns = [(0, top, deque([top])) for top in tops]
        while turns:
            entries, top, waiting = heapq.heappop(turns)
            left = self._entries_left
            waiting += self._add_folder(waiting.popleft())
            if waiting:
                heapq.heappush(turns, (entries + left - self._entries_left, top, waiting))

    def _add_folder(self, folder: str) -> list[str]:
        """Add the files that lie directly in a folder, and return the folders in it."""
        if kinds.is_remade_folder(self._root, folder[:-1]):
            return []
        most = min(self._entries_left, MOST_ENTRIES // 2)
        try:
            with os.scandir(f"{self._root}/{folder}") as listing:
                entries = list(islice(listing, max(most + 1, self._names_left)))
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError:
            self.found.left_out.append(folder)
            return []
        if kinds.is_build_folder(self._root, folder[:-1]):
            self._pick_precious(folder, entries)
            return []
        git = next((entry for entry in entries if entry.name == ".git"), None)
        if git and (git_dir := git_dir_of(self._root / folder)) and (git_dir / LABEL).exists():
            self.found.left_out.append(folder)
            return []
        # A linked worktree is someone else's place of work.
        if len(entries) > most or (git and _is_linked_worktree(git)):
            self._pick_precious(folder, entries)
            self.found.left_out.append(folder)
            return []
        self._entries_left -= len(entries)
        inner = []
        for entry in entries:
            path = folder + entry.name
            if not entry.is_dir(follow_symlinks=False):
                self.found.files += filter(self._is_wanted, [path])
            elif entry is git:
                self.found.repositories.append(folder)
            else:
                inner.append(f"{path}/")
        return sorted(inner)

    def _pick_precious(self, folder: str, entries: list[os.DirEntry[str]]) -> None:
        """Secrets and databases are taken even from a folder that is passed over."""
        self._names_left -= len(entries)
        names = (entry.name for entry in entries if kinds.is_secret(entry.name) or kinds.is_database(entry.name))
        picked = sorted(filter(self._is_wanted, (folder + name for name in names)))
        picked = picked[: min(_MOST_PICKED, self._entries_left)]
        self.found.files += picked
        self._entries_left -= len(picked)

    def _is_wanted(self, path: str) -> bool:
        """A file that the snapshot itself holds, as it does the project's settings, needs no second copy."""
        place = locate(self._snapshot, path)
        return place.name not in place.layer.files and not kinds.is_remade_file(self._root, path)


def _is_linked_worktree(git: os.DirEntry[str]) -> bool:
    return git.is_file() and os.access(git, os.R_OK) and b"/worktrees/" in Path(git).read_bytes()
