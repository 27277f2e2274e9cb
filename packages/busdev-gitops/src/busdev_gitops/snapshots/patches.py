"""A patch between two snapshots."""

import os
from collections.abc import Iterable
from pathlib import Path

from busdev_gitops.index import scratch
from busdev_gitops.repository import Repository, join_paths, relative_paths
from busdev_gitops.snapshots.snapshot import Snapshot, contents, entry_at, is_hidden
from busdev_gitops.working_tree.conversions import filters

# Each file's git mode, and where its bytes are.
_Side = dict[str, tuple[str, Path]]


def make_patch(before: Snapshot, after: Snapshot, paths: Iterable[str | Path]) -> bytes:
    """Return what `git apply` at the root needs to turn these files from `before` into `after`.

    Ignored files, and files too large to have been kept, are left out.
    """
    paths = relative_paths(before.repo, paths)
    known = {path for path in paths if not is_hidden(before, path) and not is_hidden(after, path)}
    if not known:
        return b""
    with scratch(after.repo, copy=False) as (repo, folder):
        old, new = _unpack(before, known, folder / "old"), _unpack(after, known, folder / "new")
        known -= {path for path in known - old.keys() if entry_at(before, path)}
        known -= {path for path in known - new.keys() if entry_at(after, path)}
        filtered = set(filters(repo, known)) if after.repo.settings().like(r"filter\..*") else set()
        sides = [{path: side[path] for path in known & side.keys()} for side in (old, new)]
        blobs = _write_blobs(repo, {file: path for side in sides for path, (_, file) in side.items()}, filtered)
        _fill_index(repo, sides[0], blobs)
        tree = repo.git("write-tree").decode().strip()
        (folder / "index").unlink(missing_ok=True)
        _fill_index(repo, sides[1], blobs)
        return repo.git("diff-index", "--cached", "--patch", "--binary", "--full-index", "--no-renames", tree, "--")


def _unpack(snapshot: Snapshot, paths: set[str], folder: Path) -> _Side:
    folder.mkdir()
    side = {}
    for number, (path, entry, data) in enumerate(contents(snapshot, paths)):
        (folder / str(number)).write_bytes(data)
        side[path] = (entry.mode, folder / str(number))
    return side


def _write_blobs(repo: Repository, paths: dict[Path, str], filtered: set[str]) -> dict[Path, str]:
    """Map each unpacked file, which is given with the path that it stands for, to its blob."""
    files = os.fsencode("".join(f"{file}\n" for file in paths))
    ids = repo.git("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=files).decode().split()
    blobs = dict(zip(paths, ids, strict=True))
    for file, path in paths.items():
        # `git apply` runs the clean filter before it patches, so these must be in that form.
        if path in filtered:
            blobs[file] = repo.git("hash-object", "-w", f"--path={path}", str(file)).decode().strip()
    return blobs


def _fill_index(repo: Repository, side: _Side, blobs: dict[Path, str]) -> None:
    if lines := [f"{mode} {blobs[file]}\t{path}" for path, (mode, file) in side.items()]:
        repo.git("update-index", "-z", "--index-info", stdin=join_paths(lines))
