"""Putting working files and index entries back as a snapshot has them."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from busdev_gitops.index import EXECUTABLE, SYMLINK
from busdev_gitops.pathspecs import behind_symlink, folders_of
from busdev_gitops.repository import Repository, join_paths, literal, relative_paths
from busdev_gitops.snapshot import Layer, Snapshot, contents, entry_at, is_hidden, locate, repository_of
from busdev_gitops.store import LARGEST_COPY, Entry, Store, temporary_beside


def restore(snapshot: Snapshot, paths: Iterable[str | Path]) -> list[str]:
    """Make these working files as they were, removing those that were absent; return the ones that it could not."""
    paths = relative_paths(snapshot.repo, paths)
    asked = set(paths)
    root = snapshot.repo.root
    known = {path for path in asked if _is_inside(path) and not is_hidden(snapshot, path) and _can_go(root / path)}
    present = {path for path in known if entry_at(snapshot, path)}
    done = set()
    # Removals come first, to make room where a file and a folder changed places.
    for path in known - present:
        with suppress(OSError):
            _remove(snapshot, path)
            done.add(path)
    for path, entry, data in contents(snapshot, present):
        with suppress(OSError):
            write_entry(root, path, entry, data)
            done.add(path)
    for prefix in {locate(snapshot, path).prefix for path in present & done} - {""}:
        _reconnect(snapshot, prefix)
    return sorted(asked - done)


def _is_inside(path: str) -> bool:
    return {"", ".", "..", ".git"}.isdisjoint(path.split("/"))


def _can_go(target: Path) -> bool:
    """No snapshot or patch has a copy of a very large file, so to replace it would be to lose it."""
    try:
        return target.lstat().st_size <= LARGEST_COPY
    except OSError:
        return True


def _remove(snapshot: Snapshot, path: str) -> None:
    root = snapshot.repo.root
    target = root / path
    if behind_symlink(root, path) or not (target.is_symlink() or target.is_file()):
        return
    target.unlink()
    with suppress(OSError):
        for folder in folders_of(path):
            if folder == f"{snapshot.scope}/":
                break
            (root / folder).rmdir()


def write_entry(root: Path, path: str, entry: Entry, data: bytes) -> None:
    """Replace a file below `root`, whole or not at all."""
    if behind_symlink(root, path):
        raise NotADirectoryError(path)
    target = root / path
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.is_dir() and not target.is_symlink():
        # Only empty folders give way: anything still in there was not asked for.
        for folder, _, _ in os.walk(target, topdown=False):
            Path(folder).rmdir()
    temporary = temporary_beside(target)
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


def _permissions(entry: Entry, target: Path) -> int | None:
    """Git records only the executable bit, so a file that was as committed keeps the other bits that it has now."""
    if entry.permissions is not None or target.is_symlink() or not target.is_file():
        return entry.permissions
    plain = stat.S_IMODE(target.stat().st_mode) & 0o666
    return plain | (plain & 0o444) >> 2 if entry.mode == EXECUTABLE else plain


def _reconnect(snapshot: Snapshot, prefix: str) -> None:
    """Give a submodule whose whole folder was deleted its link to its git directory again."""
    link = snapshot.repo.root / prefix / ".git"
    git_dir = snapshot.repo.root / snapshot.layers[prefix].git_dir
    if not os.path.lexists(link) and git_dir.is_dir():
        link.write_bytes(os.fsencode(f"gitdir: {os.path.relpath(git_dir, link.parent)}\n"))


def restore_index(snapshot: Snapshot, paths: Iterable[str | Path]) -> None:
    """Make the index entries of these paths as they were. Restore the working files first."""
    paths = relative_paths(snapshot.repo, paths)
    names: dict[str, list[str]] = {}
    for path in paths:
        place = locate(snapshot, path)
        names.setdefault(place.prefix, []).append(place.name)
    for prefix, group in names.items():
        _restore_entries(repository_of(snapshot, prefix), snapshot.layers[prefix], snapshot.store, group)


def _restore_entries(repo: Repository, layer: Layer, store: Store, names: list[str]) -> None:
    intended = layer.intended.intersection(names)
    records = [record for name in names if name not in intended for record in layer.index.find(name)]
    if copies := [record.id for record in records if store.path(record.id).exists()]:
        files = "".join(f"{store.path(blob).absolute()}\n" for blob in copies)
        repo.git("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=os.fsencode(files))
    repo.git("update-index", "--force-remove", "-z", "--stdin", stdin=join_paths(names))
    lines = (f"{record.mode} {record.id} {record.stage}\t{record.path}" for record in records)
    repo.git("update-index", "-z", "--index-info", stdin=join_paths(lines))
    for option, flags in (("--skip-worktree", "Ss"), ("--assume-unchanged", "hs")):
        if flagged := [record.path for record in records if record.flag in flags]:
            repo.git("update-index", option, "-z", "--stdin", stdin=join_paths(flagged))
    if there := [literal(name) for name in intended if os.path.lexists(repo.root / name)]:
        repo.git("add", "--intent-to-add", "--force", "--", *there)
