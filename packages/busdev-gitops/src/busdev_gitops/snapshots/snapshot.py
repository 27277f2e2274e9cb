"""A snapshot: the working files, the index and HEAD of a repository and of those inside it.

A file that is as committed costs nothing: the index listing names its blob. Every other file is in the store.
"""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from busdev_gitops.disk.store import Entry, Store, blob_id, read_blobs, write_atomically
from busdev_gitops.errors import GitError
from busdev_gitops.pathspecs import folders_of
from busdev_gitops.repository import Repository, file_errors, relative_path
from busdev_gitops.snapshots.layer import Layer, decode_layer, encode_layer

_VERSION = 2
# Begins the name under which a shared store has the snapshot that was last saved of a tree.
LATEST = "latest-"


class Place(NamedTuple):
    """A path as the innermost repository that holds it sees it."""

    prefix: str
    layer: Layer
    name: str


@dataclass(frozen=True)
class Snapshot:
    """The state of a repository at one moment. Its fields are not public."""

    repo: Repository
    store: Store
    scope: str
    taken: int  # By the file system's clock, in nanoseconds.
    layers: Mapping[str, Layer]  # By the prefix of their paths: "" or "folder/".

    def read(self, path: str | Path) -> bytes | None:
        """Return the bytes that a file had (for a symlink, its target), or None if it is absent or was not kept."""
        return next((data for _, _, data in contents(self, [relative_path(self.repo, path)])), None)

    def save(self, name: str) -> None:
        """Write the snapshot into its store, for `load_snapshot`."""
        with file_errors(f"cannot save a snapshot in {self.store.folder}"):
            data = json.dumps(encode_snapshot(self)).encode()
            write_atomically(self.store.folder / f"{name}.json", data)
            if self.store.shared:
                write_atomically(_latest_path(self.repo, self.store, self.scope), data)


def load_snapshot(repo: Repository, store: str | Path, name: str) -> Snapshot:
    """Read the snapshot that was saved in `store` under `name`."""
    path = Path(store, f"{name}.json")
    try:
        document = json.loads(path.read_bytes())
        check_version(document, path)
        return decode_snapshot(repo, Path(store), document)
    except OSError as error:
        raise GitError(f"cannot read the snapshot {path}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError) as error:
        raise GitError(f"the snapshot {path} is damaged") from error


def latest_snapshot(repo: Repository, store: Store, scope: str) -> Snapshot | None:
    """Return the snapshot of this tree that was saved last with the shared store of `store`, if it can be read."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        if store.shared and (document := json.loads(_latest_path(repo, store, scope).read_bytes())):
            document["shared"] = os.path.relpath(store.shared, store.folder)
            return decode_snapshot(repo, store.folder, document) if document["version"] == _VERSION else None
    return None


def _latest_path(repo: Repository, store: Store, scope: str) -> Path:
    return store.path(LATEST + blob_id("sha1", 0, [os.fsencode(repo.root / scope)]))


def check_version(document: dict[str, Any], path: Path) -> None:
    """Refuse a format that this release does not know."""
    if document["version"] not in (1, _VERSION):
        raise GitError(f"the snapshot {path} was written by a later release", "upgrade bus-dev")


def encode_snapshot(snapshot: Snapshot) -> dict[str, Any]:
    """Put its tables into the store, and return the small document that names them."""
    store = snapshot.store
    store.folder.mkdir(parents=True, exist_ok=True)
    store.objects.mkdir(mode=0o700, parents=True, exist_ok=True)
    layers = {prefix: encode_layer(layer, store) for prefix, layer in snapshot.layers.items()}
    store.finish_adding()
    return {
        "version": _VERSION,
        "scope": snapshot.scope,
        "taken": snapshot.taken,
        "shared": store.shared and os.path.relpath(store.shared, store.folder),
        "generation": store.generation,
        "layers": layers,
    }


def decode_snapshot(repo: Repository, folder: Path, document: dict[str, Any]) -> Snapshot:
    """Return the snapshot that a document of the store in `folder` describes."""
    shared = Path(os.path.normpath(folder / document["shared"])) if document.get("shared") else None
    store = Store(folder, shared, document.get("generation", ""))
    layers = {prefix: decode_layer(_as_placed_now(repo, layer), store) for prefix, layer in document["layers"].items()}
    return Snapshot(repo, store, document["scope"], document["taken"], layers)


def _as_placed_now(repo: Repository, layer: dict[str, Any]) -> dict[str, Any]:
    """The path from a linked worktree to its submodules' git directories changes if the repository moves."""
    _, found, inner = layer["git_dir"].partition(f"/worktrees/{repo.git_dir.name}/modules/")
    if not found:
        return layer
    return {**layer, "git_dir": os.path.relpath(repo.git_dir / "modules" / inner, repo.root)}


def locate(snapshot: Snapshot, path: str) -> Place:
    """Find the layer that holds a path."""
    above = folders_of(path) if len(snapshot.layers) > 1 else ()
    prefix = next((folder for folder in above if folder in snapshot.layers), "")
    return Place(prefix, snapshot.layers[prefix], path[len(prefix) :])


def entry_at(snapshot: Snapshot, path: str) -> Entry | None:
    """Return the working file at a path from the top root, or None."""
    place = locate(snapshot, path)
    return place.layer.entry(place.name)


def is_hidden(snapshot: Snapshot, path: str) -> bool:
    """Tell whether the snapshot says nothing of a path, because it was ignored or out of scope."""
    place = locate(snapshot, path)
    return place.layer.hides(place.name) or (bool(snapshot.scope) and not path.startswith(f"{snapshot.scope}/"))


def repository_of(snapshot: Snapshot, prefix: str) -> Repository:
    """Return a layer's repository in a form that works even if its folder is gone."""
    top = snapshot.repo
    if not prefix:
        return top
    git_dir = (top.root / snapshot.layers[prefix].git_dir).resolve()
    root = top.root / prefix if (top.root / prefix).is_dir() else top.root
    return Repository(root, git_dir, git_dir, {**top.env, "GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(root)}, "off")


def contents(snapshot: Snapshot, paths: Iterable[str]) -> Iterator[tuple[str, Entry, bytes]]:
    """Yield, in any order, each of these files whose bytes can be had."""
    borrowed: dict[str, list[tuple[str, Entry]]] = {}
    for path in paths:
        prefix, layer, name = locate(snapshot, path)
        if not (entry := layer.entry(name)):
            continue
        if (data := snapshot.store.read(entry.id)) is not None:
            yield path, entry, data
        elif name in layer.smudged and name not in layer.files:
            result = repository_of(snapshot, prefix).run("cat-file", "--filters", f"--path={name}", entry.id)
            if not result.returncode:
                yield path, entry, result.stdout
        else:
            borrowed.setdefault(prefix, []).append((path, entry))
    for prefix, files in borrowed.items():
        blobs = read_blobs(repository_of(snapshot, prefix), [entry.id for _, entry in files])
        yield from ((path, entry, data) for (path, entry), data in zip(files, blobs, strict=True) if data is not None)
