"""A backup: the ignored files of a working tree at one moment, how two backups differ, and their stored form."""

import json
import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from busdev_gitops.disk.store import Entry, Store, same_file
from busdev_gitops.errors import GitError
from busdev_gitops.pathspecs import folders_of
from busdev_gitops.repository import Repository, file_errors
from busdev_gitops.snapshots.backups.kinds import SIDECARS, database_of, is_log
from busdev_gitops.snapshots.layer import decode_entries, pages_of, read_table

_VERSION = 1
# Tells this document from a snapshot's, which lies in the same folders.
_KIND = "backup"
# Begins the id of a file that was neither copied nor read.
UNCOPIED = "uncopied-"
_SMALL_BYTES = 1 << 20


class IgnoredChange(NamedTuple):
    """An ignored file that is no longer as it was. The path "folder/.git" is a repository's history."""

    path: str
    kind: Literal["changed", "deleted"]
    # Whether the earlier version can be put back.
    has_copy: bool
    # False for a large file that was only updated, as a database is all day: such copies would fill the disk.
    keep_for_good: bool = True


@dataclass(frozen=True)
class Backup:
    """Its paths are from the top root. Its fields are not public."""

    repo: Repository
    store: Store
    scope: str
    taken: int  # By the file system's clock, in nanoseconds.
    files: Mapping[str, Entry] = field(default_factory=dict)
    # The permissions of the folders above the files, each with its slash.
    folders: Mapping[str, int] = field(default_factory=dict)
    # By the folder of each ignored repository: all that is in its git directory. None is a folder.
    repositories: Mapping[str, Mapping[str, Entry | None]] = field(default_factory=dict)
    # Files and folders that have no copy, though no tool would make them again. It is not stored.
    uncopied: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.files or self.repositories)

    def group(self, path: str) -> dict[str, Entry]:
        """Return a file with the sidecars that belong to it."""
        names = (path, *(path + sidecar for sidecar in SIDECARS))
        return {name: self.files[name] for name in names if name in self.files}

    def has_copy(self, path: str) -> bool:
        """Tell whether a file can be put back."""
        if path.removesuffix(".git") in self.repositories:
            return True
        return path in self.files and all(self.store.has(entry.id) for entry in self.group(path).values())

    def paths_and_folders(self) -> set[str]:
        """Return the files that it knows, and the folders above them."""
        return {*self.files, *self.folders}

    def read(self, path: str) -> bytes | None:
        """Return the bytes that a file had, or None if it has no copy."""
        return self.store.read(self.files[path].id) if path in self.files else None

    def same_as(self, other: "Backup", path: str) -> bool:
        """Tell whether a file, with its sidecars, is the same in both."""
        folder = path.removesuffix(".git")
        if (folder in self.repositories) != (folder in other.repositories):
            return False
        ours = self.group(path)
        others = other.group(path)
        return ours.keys() == others.keys() and all(_same(entry, others[name]) for name, entry in ours.items())

    def changes(self, later: "Backup") -> list[IgnoredChange]:
        """Return what was changed or deleted since. A new file is no loss, and nor is a log that goes on."""
        suspects = {path for path, _ in self.files.items() ^ later.files.items()}
        paths = {database_of(path) if database_of(path) in self.files else path for path in suspects}
        found = [self._change(later, path) for path in paths & self.files.keys() if not self.same_as(later, path)]
        gone = self.repositories.keys() - later.repositories.keys()
        found += [IgnoredChange(f"{folder}.git", "deleted", has_copy=True) for folder in gone]
        return sorted(filter(None, found))

    def _change(self, later: "Backup", path: str) -> IgnoredChange | None:
        if path not in later.files:
            return IgnoredChange(path, "deleted", self.has_copy(path))
        old_size = size_of(self.files[path])
        new_size = size_of(later.files[path])
        if is_log(path) and new_size >= old_size // 2:
            return None
        keep_for_good = old_size <= _SMALL_BYTES or new_size < old_size // 2
        return IgnoredChange(path, "changed", self.has_copy(path), keep_for_good)

    def only(self, paths: Collection[str]) -> "Backup":
        """Return a backup of just these files."""
        above = {folder for path in paths for folder in folders_of(path)}
        return replace(
            self,
            files={name: entry for path in paths for name, entry in self.group(path).items()},
            folders={folder: mode for folder, mode in self.folders.items() if folder in above},
            repositories={folder: kept for folder, kept in self.repositories.items() if f"{folder}.git" in paths},
        )

    def save(self, path: Path) -> None:
        """Write the backup to a file, for `load_backup`. That file and the copies are on the disk afterwards."""
        with file_errors(f"cannot save the list of ignored files in {path.parent}"):
            path.parent.mkdir(parents=True, exist_ok=True)
            self.store.save(path, json.dumps(encode_backup(self, path.parent)).encode())


def size_of(entry: Entry) -> int:
    """Return the bytes of a file, or 0 for a link."""
    return int(entry.stamp.partition(":")[0] or 0)


def _same(one: Entry, other: Entry) -> bool:
    if one.id.startswith(UNCOPIED) or other.id.startswith(UNCOPIED):
        # The size and the time of the last write.
        return one.stamp.split(":")[:2] == other.stamp.split(":")[:2] and one.permissions == other.permissions
    return same_file(one, other)


def encode_backup(backup: Backup, folder: Path) -> dict[str, Any]:
    """Put its tables into the store, and return the small document that names them, for a file in `folder`."""
    store = backup.store

    def stored(table: Mapping[str, object]) -> list[str]:
        return [store.add(page) for page in pages_of(table)]

    document = {
        "kind": _KIND,
        "version": _VERSION,
        "store": os.path.relpath(store.objects.parent, folder),
        "scope": backup.scope,
        "taken": backup.taken,
        "files": stored(backup.files),
        "folders": stored(backup.folders),
        "repositories": {name: stored(table) for name, table in backup.repositories.items()},
    }
    store.finish_adding()
    return document


def decode_backup(repo: Repository, folder: Path, document: dict[str, Any]) -> Backup:
    """Return the backup that a document in `folder` describes."""
    _check_version(document)
    store = Store(folder, Path(os.path.normpath(folder / document["store"])))
    return Backup(
        repo,
        store,
        document["scope"],
        document["taken"],
        files={path: Entry(*entry) for path, entry in read_table(store, document["files"]).items()},
        folders=read_table(store, document["folders"]),
        repositories={
            name: decode_entries(read_table(store, pages)) for name, pages in document["repositories"].items()
        },
    )


def load_backup(repo: Repository, path: Path) -> Backup | None:
    """Read a saved backup, or return None if there is no such file."""
    if not path.exists():
        return None
    try:
        with file_errors(f"cannot read {path}"):
            return decode_backup(repo, path.parent, json.loads(path.read_bytes()))
    except (ValueError, KeyError, TypeError) as error:
        raise GitError(f"the list of ignored files in {path} is damaged") from error


def is_backup(document: dict[str, Any]) -> bool:
    """Tell a backup's document from a snapshot's."""
    return "kind" in document and document["kind"] == _KIND


def backup_contents(document: dict[str, Any], store: Store) -> Iterator[str]:
    """Yield the id of each content of the store that a saved backup needs."""
    _check_version(document)
    yield from document["folders"]
    for pages in (document["files"], *document["repositories"].values()):
        yield from pages
        yield from (entry.id for entry in decode_entries(read_table(store, pages)).values() if entry)


def _check_version(document: dict[str, Any]) -> None:
    if document["version"] != _VERSION:
        raise GitError("the copies of ignored files were made by a later release", "upgrade bus-dev")
