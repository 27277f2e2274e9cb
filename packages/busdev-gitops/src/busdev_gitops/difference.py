"""What changed between two snapshots."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from busdev_gitops.index import Listing
from busdev_gitops.repository import is_ancestor
from busdev_gitops.snapshot import Snapshot, entry_at, is_hidden, locate, repository_of
from busdev_gitops.store import same_file


@dataclass(frozen=True)
class Change:
    """A working file that differs. `tracked` and `uncommitted` (it held work that no commit has) are as before."""

    path: str
    kind: Literal["added", "changed", "deleted"]
    tracked: bool
    uncommitted: bool


@dataclass(frozen=True)
class HeadMove:
    """A HEAD that moved, in the top repository ("") or in the one at that path."""

    repository: str
    kind: Literal["committed", "rewritten", "switched"]
    old: str | None
    new: str | None
    old_branch: str | None


@dataclass(frozen=True)
class Difference:
    """Changed files, paths whose index entry changed, moves of HEAD, and ignored paths that are gone or now seen."""

    files: tuple[Change, ...]
    staged: tuple[str, ...]
    moves: tuple[HeadMove, ...]
    vanished_ignored: tuple[str, ...]
    uncovered: tuple[str, ...]


def compare(before: Snapshot, after: Snapshot) -> Difference:
    """Compare two snapshots of one repository, from the same store or not."""
    suspects: set[str] = set()
    staged: set[str] = set()
    uncovered: set[str] = set()
    for prefix in {*before.layers, *after.layers}:
        old, new = before.layers.get(prefix), after.layers.get(prefix)
        entries = (old.index if old else Listing()).differences(new.index if new else Listing())
        suspects.update(prefix + path for path in entries.union(old.files if old else (), new.files if new else ()))
        if old and new:
            staged.update(prefix + path for path in entries | (old.intended ^ new.intended))
            uncovered.update(prefix + path for path in entries | new.uncommitted if old.hides(path))
    return Difference(
        files=tuple(change for path in sorted(suspects) if (change := _change(before, after, path))),
        staged=tuple(sorted(staged)),
        moves=tuple(_moves(before, after)),
        vanished_ignored=tuple(sorted(_vanished(before, after))),
        uncovered=tuple(sorted(uncovered)),
    )


def _change(before: Snapshot, after: Snapshot, path: str) -> Change | None:
    old, new = entry_at(before, path), entry_at(after, path)
    if same_file(old, new) or is_hidden(before, path) or is_hidden(after, path):
        return None
    _, layer, name = locate(before, path)
    kind: Literal["added", "changed", "deleted"] = "changed" if old and new else "added" if new else "deleted"
    return Change(path, kind, bool(layer.index.find(name)), name in layer.uncommitted)


def _moves(before: Snapshot, after: Snapshot) -> Iterator[HeadMove]:
    for prefix, old in before.layers.items():
        new = after.layers.get(prefix)
        if not new or (old.head, old.branch) == (new.head, new.branch):
            continue
        kind: Literal["committed", "rewritten", "switched"]
        if old.branch != new.branch:
            kind = "switched"
        elif not old.head or (new.head and is_ancestor(repository_of(after, prefix), old.head, new.head)):
            kind = "committed"
        else:
            kind = "rewritten"
        yield HeadMove(prefix.removesuffix("/"), kind, old.head, new.head, old.branch)


def _vanished(before: Snapshot, after: Snapshot) -> Iterator[str]:
    for prefix, old in before.layers.items():
        new = after.layers.get(prefix)
        for name in old.ignored.difference(new.ignored if new else ()):
            if not os.path.lexists(after.repo.root / prefix / name):
                yield prefix + name
