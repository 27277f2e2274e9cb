"""Moving files that no snapshot or patch can hold out of the working tree, in place of overwriting them."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from busdev_gitops.disk.flushing import flush
from busdev_gitops.disk.store import LARGEST_COPY
from busdev_gitops.pathspecs import folders_of
from busdev_gitops.repository import Repository, file_errors
from busdev_gitops.snapshots.snapshot import Snapshot, is_hidden


def displaced_folder(repo: Repository, token: str = "") -> Path:
    """Name a new private folder for displaced files. Nothing ever prunes it."""
    return repo.common_dir / "busdev-store" / "displaced" / (token or os.urandom(8).hex())


def displace(root: Path, paths: Iterable[str], folder: Path) -> list[str]:
    """Move these files and folders to the same paths under `folder`, and return those that were there to move."""
    import shutil

    moved = []
    targets: list[Path] = []
    with file_errors(f"cannot move files of {root} to {folder}"):
        for path in sorted(paths):
            if not os.path.lexists(root / path):
                continue
            for private in (folder.parent.parent, folder.parent, folder):
                private.mkdir(mode=0o700, exist_ok=True)
            target = folder / path
            while os.path.lexists(target):
                target = target.with_name(f"{target.name}~")
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(root / path, target)
            moved.append(path)
            targets += [target, folder]
        flush(targets)
    return moved


def obstacle_to(root: Path, path: str) -> str | None:
    """Return what keeps a file from being written at `path`: a folder there, or a file where a folder must be."""
    for folder in reversed(list(folders_of(path))):
        place = root / folder
        if place.is_symlink() or place.is_file():
            return folder.removesuffix("/")
    if (root / path).is_dir() and not (root / path).is_symlink():
        return path
    return None


def unrecorded_obstacles(before: Snapshot, now: Snapshot, paths: Iterable[str]) -> set[str]:
    """Return what keeps these files of `before` from coming back, where all of it is ignored or very large."""
    root = now.repo.root
    found = set()
    for path in paths:
        obstacle = obstacle_to(root, path) or path
        if obstacle in found or not os.path.lexists(root / obstacle) or before.read(path) is None:
            continue
        files = _files_at(root, obstacle)
        if all(is_hidden(now, file) or (root / file).lstat().st_size > LARGEST_COPY for file in files):
            found.add(obstacle)
    return found


def _files_at(root: Path, top: str) -> Iterator[str]:
    waiting = [top]
    while waiting:
        path = waiting.pop()
        if (root / path).is_dir() and not (root / path).is_symlink():
            waiting += [f"{path}/{child.name}" for child in (root / path).iterdir()]
        else:
            yield path
