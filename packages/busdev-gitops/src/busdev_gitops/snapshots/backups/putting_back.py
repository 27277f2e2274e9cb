"""Putting ignored files back as a backup has them, under a journal. What has no copy is moved, never overwritten."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from busdev_gitops.disk.flushing import flush
from busdev_gitops.disk.journal import abandoned, journalled
from busdev_gitops.disk.store import stamp_at, temporary_beside
from busdev_gitops.disk.writing import make_folders, write_entry
from busdev_gitops.errors import GitError
from busdev_gitops.repository import Repository, file_errors
from busdev_gitops.snapshots.backups.backup import Backup, decode_backup, encode_backup
from busdev_gitops.snapshots.backups.kinds import SHARED_MEMORY, SIDECARS
from busdev_gitops.snapshots.displacing import displace, displaced_folder, obstacle_to
from busdev_gitops.snapshots.git_folders import fill_git_folder

_JOURNAL = "ignored"


class PutBack(NamedTuple):
    """The paths that could not be put back, and those that were moved into `folder` to make room."""

    failed: list[str]
    displaced: list[str]
    folder: Path


def put_back(backup: Backup, paths: Collection[str], *, overwrite: Collection[str] = ()) -> PutBack:
    """Make these files as they were. What is in their place is displaced, unless `overwrite` names it.

    If the process is killed, `finish_interrupted` does the rest.
    """
    repo = backup.repo
    possible = sorted(filter(backup.has_copy, paths))
    with file_errors(f"cannot put ignored files back in {repo.root}"):
        plan = {
            "backup": encode_backup(backup.only(set(possible)), repo.git_dir),
            "files": {path: stamp_at(repo.root / path) for path in possible},
            "overwrite": sorted(overwrite),
        }
        with journalled(repo, _JOURNAL, plan) as journal:
            result = _put_back(backup, possible, set(overwrite), journal.token)
    without_copy = set(paths).difference(possible)
    return result._replace(failed=sorted(without_copy.union(result.failed)))


def finish_putting_back(repo: Repository) -> bool:
    """Finish each `put_back` that was cut short, and tell whether there was one. What has changed since, stays."""
    found = False
    for journal in abandoned(repo, _JOURNAL):
        found = True
        stamps = journal.data["files"]
        for path in stamps:
            with suppress(OSError):
                temporary_beside(repo.root / path, journal.token).unlink()
        # Without its contents, the record of the step still says what differs.
        with suppress(GitError, OSError):
            backup = decode_backup(repo, repo.git_dir, journal.data["backup"])
            waiting = [path for path, stamp in stamps.items() if stamp_at(repo.root / path) in (stamp, "")]
            _put_back(backup, waiting, set(journal.data["overwrite"]), journal.token)
    return found


def _put_back(backup: Backup, paths: list[str], overwrite: set[str], token: str) -> PutBack:
    root = backup.repo.root
    folder = displaced_folder(backup.repo, token)
    obstacles = {obstacle for path in paths for obstacle in _obstacles(backup, path, overwrite)}
    displaced = displace(root, obstacles, folder)
    failed = []
    made: list[str] = []
    for path in paths:
        try:
            made += make_folders(root, path, backup.folders.get)
            _write(backup, path, token)
        except OSError:
            failed.append(path)
    for name in sorted(backup.folders.keys() & made, reverse=True):
        (root / name).chmod(backup.folders[name])
    flush(root / name for name in (*made, *(name for path in paths for name in backup.group(path))))
    return PutBack(failed, displaced, folder)


def _obstacles(backup: Backup, path: str, overwrite: set[str]) -> list[str]:
    root = backup.repo.root
    if path not in backup.files:
        return list(filter(None, [obstacle_to(root, f"{path}/HEAD")]))
    if obstacle := obstacle_to(root, path):
        return [obstacle]
    # SQLite would apply a sidecar from another time to the database that comes back.
    sidecars = [path + suffix for suffix in (*SIDECARS, SHARED_MEMORY) if os.access(f"{root}/{path}{suffix}", os.F_OK)]
    if sidecars or path not in overwrite:
        return [path, *sidecars]
    return []


def _write(backup: Backup, path: str, token: str) -> None:
    root = backup.repo.root
    if path not in backup.files:
        for litter in (root / path).rglob(temporary_beside(root / path, token).name):
            litter.unlink()
        fill_git_folder(root / path, backup.store, backup.repositories[path.removesuffix(".git")], token)
        return
    # The database comes after its sidecars, so the journal takes a half-written group for one that is missing.
    for name, entry in sorted(backup.group(path).items(), reverse=True):
        write_entry(root, name, entry, backup.store.path(entry.id).read_bytes(), token)
