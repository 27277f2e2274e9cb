"""Putting working files and index entries back as a snapshot has them, under a journal."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from busdev_gitops.disk.flushing import flush
from busdev_gitops.disk.journal import abandoned, journalled
from busdev_gitops.disk.store import LARGEST_COPY, stamp_at, temporary_beside
from busdev_gitops.disk.writing import make_folders, remove_file, write_entry
from busdev_gitops.errors import GitError
from busdev_gitops.index import index_fingerprint, with_full_index
from busdev_gitops.index_writing import remove_draft, set_entries
from busdev_gitops.pathspecs import behind_symlink, folders_of
from busdev_gitops.repository import Repository, file_errors, relative_paths
from busdev_gitops.snapshots.git_folders import fill_git_folder
from busdev_gitops.snapshots.object_links import return_objects
from busdev_gitops.snapshots.snapshot import (
    Snapshot,
    contents,
    decode_snapshot,
    encode_snapshot,
    entry_at,
    is_hidden,
    locate,
    repository_of,
)


def restore(snapshot: Snapshot, paths: Iterable[str | Path], *, staged: Iterable[str | Path] = ()) -> list[str]:
    """Make these working files as they were, removing those that were absent; return the ones that it could not.

    The index entries of `staged` follow. If the process is killed, `finish_interrupted` does the rest.
    """
    repo = snapshot.repo
    files, entries = set(relative_paths(repo, paths)), sorted(set(relative_paths(repo, staged)))
    if not files and not entries:
        return []
    with file_errors(f"cannot put files back in {repo.root}"):
        plan = {
            "store": os.path.relpath(snapshot.store.folder, repo.git_dir),
            "snapshot": encode_snapshot(snapshot),
            "files": {path: stamp_at(repo.root / path) for path in files},
            "staged": entries,
            "indexes": _fingerprints(snapshot, entries),
        }
        with journalled(repo, "restore", plan) as journal:
            lost = _restore_files(snapshot, files, journal.token)
            try:
                _restore_entries(snapshot, entries, journal.token)
            except GitError:
                journal.path.unlink()  # The caller is told, and decides what follows.
                raise
    return lost


def restore_index(snapshot: Snapshot, paths: Iterable[str | Path]) -> None:
    """Make the index entries of these paths as they were. Restore the working files first."""
    restore(snapshot, (), staged=paths)


def finish_restoring(repo: Repository) -> bool:
    """Finish each `restore` that was cut short, and tell whether there was one. What has changed since, stays."""
    found = False
    for journal in abandoned(repo, "restore"):
        plan, found = journal.data, True
        for path in filter(_is_inside, plan["files"]):
            with suppress(OSError):
                temporary_beside(repo.root / path, journal.token).unlink()
        for layer in plan["snapshot"]["layers"].values():
            remove_draft(repo.root / layer["git_dir"], journal.token)
        # Without its contents or with a locked index, the record of the step still says what differs.
        with suppress(GitError, OSError):
            snapshot = decode_snapshot(repo, repo.git_dir / plan["store"], plan["snapshot"])
            waiting = {path for path, stamp in plan["files"].items() if stamp_at(repo.root / path) in (stamp, "")}
            _restore_files(snapshot, waiting, journal.token)
            now = _fingerprints(snapshot, plan["staged"])
            untouched = {prefix for prefix, digest in plan["indexes"].items() if digest in (now[prefix], None)}
            entries = [path for path in plan["staged"] if locate(snapshot, path).prefix in untouched]
            _restore_entries(snapshot, entries, journal.token)
    return found


def recover_commits(snapshot: Snapshot) -> None:
    """Give each repository back the commits that its refs held and that git has pruned since. No ref moves."""
    for prefix, layer in snapshot.layers.items():
        repo = repository_of(snapshot, prefix)
        held = {*filter(None, [layer.head]), *layer.refs.values(), *layer.stashes}
        asked = "".join(f"{commit}\n" for commit in held).encode()
        if b" missing\n" not in repo.git("cat-file", "--batch-check", stdin=asked, check=False):
            continue
        with file_errors(f"cannot return pruned commits to {repo.common_dir}"):
            if layer.git_files:
                fill_git_folder(repo.git_dir, snapshot.store, layer.git_files, objects_only=True)
            elif snapshot.store.shared:
                return_objects(snapshot.store.shared, repo.common_dir)


def _fingerprints(snapshot: Snapshot, paths: Iterable[str]) -> dict[str, str | None]:
    repos = {prefix: repository_of(snapshot, prefix) for prefix in {locate(snapshot, path).prefix for path in paths}}
    return {
        prefix: index_fingerprint(with_full_index(repo)) if _exists(repo) else None for prefix, repo in repos.items()
    }


def _exists(repo: Repository) -> bool:
    return (repo.git_dir / "HEAD").exists()


def _restore_files(snapshot: Snapshot, asked: set[str], token: str) -> list[str]:
    root = snapshot.repo.root
    repositories = {path for path in asked if path.endswith("/.git") and path[:-4] in snapshot.layers}
    folders = {path for path in asked if path.endswith("/") and _permissions(snapshot, path) is not None}
    known = {path for path in asked if _is_inside(path) and not is_hidden(snapshot, path) and _can_go(root / path)}
    present = {path for path in known if entry_at(snapshot, path)}
    done, made = set(), set()

    def make_room(path: str) -> None:
        made.update(make_folders(root, path, lambda folder: _permissions(snapshot, folder)))

    # Removals come first, to make room where a file and a folder changed places.
    for path in known - present:
        with suppress(OSError):
            remove_file(root, path, snapshot.scope)
            done.add(path)
    # A nested repository comes before its files, for it holds those that were as committed.
    above = {folder for path in present | repositories for folder in folders_of(path)}
    for prefix in sorted(above.intersection(snapshot.layers)):
        with suppress(OSError):
            make_room(f"{prefix}.git")
            _reconnect(snapshot, prefix, token)
            if _exists(repository_of(snapshot, prefix)):
                done.add(f"{prefix}.git")
    for path, entry, data in contents(snapshot, present):
        with suppress(OSError):
            make_room(path)
            write_entry(root, path, entry, data, token)
            done.add(path)
    for folder in sorted(made | folders, reverse=True):
        permissions = _permissions(snapshot, folder)
        with suppress(OSError):
            if permissions is not None and (folder in made or _is_folder(root, folder)):
                (root / folder).chmod(permissions)
                done.add(folder)
    # Before the journal goes, which would otherwise be all that tells of a file that a power cut left empty.
    flush(root / path for path in done | made)
    return sorted(asked - done)


def _permissions(snapshot: Snapshot, folder: str) -> int | None:
    place = locate(snapshot, folder)
    return place.layer.folders.get(place.name.removesuffix("/"))


def _is_folder(root: Path, folder: str) -> bool:
    return not behind_symlink(root, folder) and (root / folder).is_dir()


def _is_inside(path: str) -> bool:
    return {"", ".", "..", ".git"}.isdisjoint(path.split("/"))


def _can_go(target: Path) -> bool:
    """No snapshot or patch has a copy of a very large file, so to replace it would be to lose it."""
    try:
        return target.lstat().st_size <= LARGEST_COPY
    except OSError:
        return True


def _reconnect(snapshot: Snapshot, prefix: str, token: str) -> None:
    """Give a repository whose `.git` was deleted its git directory again, or a submodule its link to that."""
    layer, link = snapshot.layers[prefix], snapshot.repo.root / prefix / ".git"
    git_dir = snapshot.repo.root / layer.git_dir
    if layer.git_files and not link.is_symlink() and not (link / "HEAD").exists():
        for litter in link.rglob(temporary_beside(link, token).name):
            litter.unlink()
        fill_git_folder(link, snapshot.store, layer.git_files, token)
    elif not os.path.lexists(link) and git_dir.is_dir():
        temporary = temporary_beside(link, token)
        temporary.write_bytes(os.fsencode(f"gitdir: {os.path.relpath(git_dir, link.parent)}\n"))
        temporary.replace(link)


def _restore_entries(snapshot: Snapshot, paths: Collection[str], token: str) -> None:
    groups: dict[str, list[str]] = {}
    for path in paths:
        place = locate(snapshot, path)
        groups.setdefault(place.prefix, []).append(place.name)
    for prefix, names in groups.items():
        repo, layer, store = repository_of(snapshot, prefix), snapshot.layers[prefix], snapshot.store
        if not _exists(repo):
            continue
        intended = layer.intended.intersection(names)
        records = [record for name in names if name not in intended for record in layer.index.find(name)]
        if copies := [record.id for record in records if store.has(record.id)]:
            files = "".join(f"{store.path(blob).absolute()}\n" for blob in copies)
            with_full_index(repo).git("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=os.fsencode(files))
        there = [name for name in intended if os.path.lexists(repo.root / name)]
        set_entries(repo, token, names, records, there)
