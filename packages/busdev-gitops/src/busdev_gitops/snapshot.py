"""A snapshot: the working files, the index and HEAD of a repository and of those inside it.

A file that is as committed costs nothing: the index listing names its blob. Every other file is in the store.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from busdev_gitops.errors import GitError
from busdev_gitops.index import GITLINK, Listing
from busdev_gitops.pathspecs import folders_of
from busdev_gitops.repository import Repository, file_errors, relative_path
from busdev_gitops.store import Entry, Store, read_blobs, write_atomically

_VERSION = 1
_SETS = ("uncommitted", "ignored", "globs", "intended", "smudged")


@dataclass(frozen=True)
class Layer:
    """One repository's part of a snapshot; its paths are relative to that repository."""

    git_dir: str  # From the top root, so that the whole can be moved.
    head: str | None
    branch: str | None
    index: Listing
    files: Mapping[str, Entry | None]  # Those that the index does not describe; None is known to be absent.
    uncommitted: frozenset[str]
    ignored: frozenset[str]  # A folder ends in a slash.
    globs: frozenset[str]  # What matches one was looked at, ignored or not.
    intended: frozenset[str]  # Added with --intent-to-add.
    smudged: frozenset[str]  # Git LFS files, whose blob is only a pointer.
    controls: Mapping[str, Entry]  # Hooks and config files, from the common git directory.

    def entry(self, path: str) -> Entry | None:
        """Return the working file at `path`, or None."""
        if path in self.files:
            return self.files[path]
        for record in self.index.find(path):
            if record.mode != GITLINK and record.flag not in "Ss":
                return Entry(record.mode, record.id)
        return None

    def hides(self, path: str) -> bool:
        """Tell whether `path` was ignored, so that nothing is known of it."""
        if not self.ignored or path in self.files:
            return False
        if self.ignored.isdisjoint((path, *folders_of(path))) or self.index.find(path):
            return False
        return not any(PurePosixPath("/", path).match(f"/{pattern}") for pattern in self.globs)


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
            layers = {prefix: _dump(layer, self.store) for prefix, layer in self.layers.items()}
            document = {"version": _VERSION, "scope": self.scope, "taken": self.taken, "layers": layers}
            write_atomically(self.store.folder / f"{name}.json", json.dumps(document).encode())


def load_snapshot(repo: Repository, store: str | Path, name: str) -> Snapshot:
    """Read the snapshot that was saved in `store` under `name`."""
    path, kept = Path(store, f"{name}.json"), Store(Path(store))
    try:
        document = json.loads(path.read_bytes())
        if document["version"] != _VERSION:
            raise GitError(f"the snapshot {path} was written by a later release", "upgrade bus-dev")
        layers = {prefix: _load(layer, kept) for prefix, layer in document["layers"].items()}
        return Snapshot(repo, kept, document["scope"], document["taken"], layers)
    except OSError as error:
        raise GitError(f"cannot read the snapshot {path}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError) as error:
        raise GitError(f"the snapshot {path} is damaged") from error


def _dump(layer: Layer, store: Store) -> dict[str, Any]:
    plain = {"git_dir": layer.git_dir, "head": layer.head, "branch": layer.branch, "files": layer.files}
    plain["controls"] = layer.controls
    return plain | {"index": store.add(layer.index.data)} | {name: sorted(getattr(layer, name)) for name in _SETS}


def _load(data: dict[str, Any], store: Store) -> Layer:
    files = {path: entry and Entry(*entry) for path, entry in data["files"].items()}
    index = Listing(store.path(data["index"]).read_bytes())
    sets = {name: frozenset(data[name]) for name in _SETS}
    controls = {name: Entry(*entry) for name, entry in data["controls"].items()}
    return Layer(data["git_dir"], data["head"], data["branch"], index, files, controls=controls, **sets)


def locate(snapshot: Snapshot, path: str) -> Place:
    """Find the layer that holds a path."""
    prefix = next((folder for folder in folders_of(path) if folder in snapshot.layers), "")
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
    return Repository(root, git_dir, git_dir, {**top.env, "GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(root)})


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
