"""Copying ignored files into a snapshot's store: the small and precious first, and none twice."""

import json
import os
import stat
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from busdev_gitops.disk.store import LARGEST_COPY, Entry, Store, blob_id, stamp_of, write_atomically
from busdev_gitops.errors import GitError
from busdev_gitops.index import REGULAR
from busdev_gitops.pathspecs import folders_of
from busdev_gitops.repository import file_errors
from busdev_gitops.snapshots.backups.backup import UNCOPIED, Backup, encode_backup, load_backup
from busdev_gitops.snapshots.backups.kinds import SIDECARS, Worth, database_of, is_database, worth_of
from busdev_gitops.snapshots.backups.listing import find_ignored
from busdev_gitops.snapshots.git_folders import keep_git_folder
from busdev_gitops.snapshots.snapshot import LATEST, Snapshot

# The most that one backup holds.
LARGEST_TOTAL = 250 * 1024 * 1024
# The most that the backups of one store add in all, as a database may be new at each step of a long run.
LARGEST_GROWTH = 1024 * 1024 * 1024
# So much may be added all the same, so that a small secret always has its copy.
_LEAST_ROOM = 1024 * 1024
_SPENT = "backed-up-bytes"
# How often a database is copied before a copy that a write went through is given up.
_TRIES = 3

_Group = dict[str, os.stat_result]


def back_up(snapshot: Snapshot, only: Collection[str] | None = None) -> Backup:
    """Copy the files that the snapshot left out as ignored, but for build output, caches and installed packages.

    With `only`, just those paths are copied, whether or not Git ignores them.
    """
    repo = snapshot.repo
    with file_errors(f"cannot copy the ignored files of {repo.root}"):
        empty = Backup(repo, snapshot.store, snapshot.scope, snapshot.store.open())
        if only is not None:
            repositories = [path.removesuffix(".git") for path in only if path.endswith("/.git")]
            return _filled(empty, only, repositories, _latest(empty))
        found = find_ignored(snapshot)
        backup = _filled(empty, found.files, found.repositories, _latest(empty))
        without_copy = [path for path in backup.files if backup.files[path].id.startswith(UNCOPIED)]
        uncopied = (path for path in (*found.left_out, *without_copy) if worth_of(path) != Worth.OUTPUT)
        _note_latest(backup)
        return replace(backup, uncopied=tuple(sorted(uncopied)))


def back_up_again(earlier: Backup) -> Backup:
    """Look at the files of an earlier backup once more, whatever Git's rules say of them now."""
    with file_errors(f"cannot copy the ignored files of {earlier.repo.root}"):
        empty = Backup(earlier.repo, earlier.store, earlier.scope, earlier.store.open())
        return _filled(empty, earlier.files, earlier.repositories, earlier)


def _filled(empty: Backup, paths: Collection[str], repositories: Iterable[str], known: Backup) -> Backup:
    root = empty.repo.root
    folders: dict[str, int] = {}

    @cache
    def is_real_folder(folder: str) -> bool:
        with suppress(OSError):
            mode = os.lstat(f"{root}/{folder[:-1]}").st_mode
            if stat.S_ISDIR(mode):
                folders[folder] = stat.S_IMODE(mode)
        return folder in folders

    def is_reachable(path: str) -> bool:
        return all(map(is_real_folder, folders_of(path)))

    groups = _groups(root, [path for path in paths if is_reachable(path)])
    files = _Copier(empty, known).copy(groups)
    histories = {
        folder: keep_git_folder(root / folder / ".git", empty.store, known.repositories.get(folder, {}), known.taken)
        for folder in repositories
        if is_reachable(f"{folder}.git/HEAD") and os.path.lexists(root / folder / ".git/HEAD")
    }
    empty.store.finish_adding()
    return replace(empty, files=files, folders=folders, repositories=histories)


def _groups(root: Path, paths: Collection[str]) -> dict[str, _Group]:
    """A database and its sidecars are copied together or not at all. Any other file is a group of its own."""
    names = {*paths, *(path + sidecar for path in paths if is_database(path) for sidecar in SIDECARS)}
    groups: dict[str, _Group] = defaultdict(dict)
    for name in names:
        with suppress(OSError):
            found = os.lstat(f"{root}/{name}")
            database = database_of(name) if database_of(name) in names else name
            is_empty_sidecar = database != name and not found.st_size
            if (stat.S_ISREG(found.st_mode) or stat.S_ISLNK(found.st_mode)) and not is_empty_sidecar:
                groups[database][name] = found
    return groups


class _Copier:
    def __init__(self, empty: Backup, known: Backup) -> None:
        self._root = empty.repo.root
        self._store = empty.store
        self._known = known
        self._room = _room_to_grow(empty.store)
        self._added = 0

    def copy(self, groups: Mapping[str, _Group]) -> dict[str, Entry]:
        files: dict[str, Entry] = {}
        total = 0
        for path in sorted(groups, key=lambda path: (worth_of(path), _bytes(groups[path]), path)):
            group = groups[path]
            copies = self._copy_group(path, group) if total + _bytes(group) <= LARGEST_TOTAL else None
            if copies is None:
                files.update((name, _uncopied(found)) for name, found in group.items())
            else:
                files.update(copies)
                total += _bytes(group)
        if self._added:
            with (self._store.folder / _SPENT).open("a") as spent:
                spent.write(f"{self._added}\n")
        return files

    def _copy_group(self, path: str, group: _Group) -> dict[str, Entry] | None:
        if any(found.st_size > LARGEST_COPY for found in group.values()):
            return None
        new = {name: found for name, found in group.items() if not self._is_known(name, found)}
        if not new:
            return {name: self._known.files[name] for name in group}
        if self._added + _bytes(new) > self._room:
            return None
        self._added += _bytes(new)
        for _ in range(_TRIES):
            copies = {name: entry for name in sorted(group) if (entry := self._keep(name))}
            if not all(self._store.has(entry.id) for entry in copies.values()):
                return None
            if not is_database(path):
                return copies
            # A database that was written while it was read may be torn, or may not match its sidecars.
            before = _stamps(group)
            group = _groups(self._root, [path]).get(path, {})
            if _stamps(group) == before:
                return copies
        return None

    def _is_known(self, name: str, found: os.stat_result) -> bool:
        earlier = self._known.files.get(name)
        # A file written in the same tick as the earlier backup can have changed under the same stamp.
        if not earlier or earlier.stamp != stamp_of(found) or found.st_ctime_ns >= self._known.taken:
            return False
        return self._store.has(earlier.id)

    def _keep(self, name: str) -> Entry | None:
        return self._store.keep(f"{self._root}/{name}", "sha1", self._known.files.get(name), self._known.taken)


def _bytes(group: _Group) -> int:
    return sum(found.st_size for found in group.values())


def _stamps(group: _Group) -> dict[str, str]:
    return {name: stamp_of(found) for name, found in group.items()}


def _uncopied(found: os.stat_result) -> Entry:
    return Entry(REGULAR, f"{UNCOPIED}{found.st_size}", stat.S_IMODE(found.st_mode), stamp_of(found))


def _room_to_grow(store: Store) -> int:
    """Copies never take more than a quarter of what is free on the disk."""
    disk = os.statvfs(store.objects)
    spent = 0
    with suppress(FileNotFoundError):
        spent = sum(int(count) for count in (store.folder / _SPENT).read_bytes().split() if count.isdigit())
    return max(_LEAST_ROOM, min(LARGEST_GROWTH - spent, disk.f_bavail * disk.f_frsize // 4))


def _latest_path(backup: Backup) -> Path:
    tree = blob_id("sha1", 0, [os.fsencode(backup.repo.root / backup.scope)])
    return backup.store.path(f"{LATEST}backup-{tree}")


def _latest(empty: Backup) -> Backup:
    """Return the last backup of this tree, whose unchanged files need not be read again."""
    with suppress(GitError):
        return load_backup(empty.repo, _latest_path(empty)) or empty
    return empty


def _note_latest(backup: Backup) -> None:
    if backup:
        write_atomically(_latest_path(backup), json.dumps(encode_backup(backup, backup.store.objects)).encode())
