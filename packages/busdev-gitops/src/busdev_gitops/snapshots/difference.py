"""What changed between two snapshots."""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Literal

from busdev_gitops.disk.store import same_file
from busdev_gitops.index import Listing
from busdev_gitops.pathspecs import folders_of
from busdev_gitops.repository import is_ancestor
from busdev_gitops.snapshots.layer import Layer
from busdev_gitops.snapshots.refs import LostRef, lost_refs
from busdev_gitops.snapshots.snapshot import Snapshot, entry_at, is_hidden, locate, repository_of
from busdev_gitops.working_tree.ignored_files import is_tool_cache


@dataclass(frozen=True)
class Change:
    """A working file that differs. `tracked` and `uncommitted` (it held work that no commit has) are as before.

    The path "folder/" is a folder whose permissions changed, and "folder/.git" a nested repository that is gone.
    """

    path: str
    kind: Literal["added", "changed", "deleted"]
    tracked: bool
    uncommitted: bool
    # It is now as a commit has it, or as the index had it.
    reverted: bool = field(default=False, compare=False)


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
    # Those of `staged` for which the index had held a version that neither HEAD nor the file had.
    lost_staged: tuple[str, ...] = ()
    lost_refs: tuple[LostRef, ...] = ()

    def in_the_way_of(self, paths: Collection[str]) -> set[str]:
        """Where a file and a folder changed places: the changes that must go before these paths can come back."""
        wanted = set(paths)
        gone = {file.path for file in self.files if file.kind == "deleted" and file.path in wanted}
        emptied = {folder for path in gone for folder in folders_of(path)}
        replaced = {f"{path}/" for path in gone}
        others = (file.path for file in self.files if file.path not in wanted) if gone else ()
        return {path for path in others if f"{path}/" in emptied or not replaced.isdisjoint(folders_of(path))}


def compare(before: Snapshot, after: Snapshot) -> Difference:
    """Compare two snapshots of one repository, from the same store or not."""
    suspects: set[str] = set()
    staged: set[str] = set()
    uncovered: set[str] = set()
    lost_staged: set[str] = set()
    refs: list[LostRef] = []
    for prefix in sorted({*before.layers, *after.layers}):
        old, new = before.layers.get(prefix), after.layers.get(prefix)
        entries = (old.index if old else Listing()).differences(new.index if new else Listing())
        if old and new:
            names = {path for path, _ in old.files.items() ^ new.files.items()}
            names.update(path for path, _ in old.permissions.items() ^ new.permissions.items())
            staged.update(prefix + path for path in entries | (old.intended ^ new.intended))
            uncovered.update(prefix + path for path in entries | new.uncommitted if old.hides(path))
            lost_staged.update(prefix + path for path in old.only_staged & entries if _restaged(old, new, path))
            if (old.refs, old.stashes) != (new.refs, new.stashes):
                refs += lost_refs(repository_of(after, prefix), prefix.removesuffix("/"), old, new)
        else:
            names = {*(old.files if old else ()), *(new.files if new else ())}
            lost_staged.update(prefix + path for path in (old.only_staged if old else ()))
        suspects.update(prefix + path for path in entries | names)
    files = [*filter(None, (_change(before, after, path) for path in suspects)), *_folder_changes(before, after)]
    return Difference(
        files=tuple(sorted(files, key=lambda change: change.path)),
        staged=tuple(sorted(staged | lost_staged)),
        moves=tuple(_moves(before, after)),
        vanished_ignored=tuple(sorted(_vanished(before, after))),
        uncovered=tuple(sorted(uncovered)),
        lost_staged=tuple(sorted(lost_staged)),
        lost_refs=tuple(refs),
    )


def _restaged(old: Layer, new: Layer, path: str) -> bool:
    return [record.id for record in old.index.find(path)] != [record.id for record in new.index.find(path)]


def _folder_changes(before: Snapshot, after: Snapshot) -> Iterator[Change]:
    for prefix, old in before.layers.items():
        if not (new := after.layers.get(prefix)):
            if old.git_files:
                yield Change(f"{prefix}.git", "deleted", tracked=False, uncommitted=True)
            continue
        for name, _ in old.folders.items() - new.folders.items():
            path = f"{prefix}{name}/" if name else prefix
            if path and name in new.folders and not is_hidden(before, path):
                yield Change(path, "changed", tracked=False, uncommitted=False)


def _change(before: Snapshot, after: Snapshot, path: str) -> Change | None:
    old, new = entry_at(before, path), entry_at(after, path)
    if same_file(old, new) or is_hidden(before, path) or is_hidden(after, path):
        return None
    _, layer, name = locate(before, path)
    kind: Literal["added", "changed", "deleted"] = "changed" if old and new else "added" if new else "deleted"
    return Change(path, kind, bool(layer.index.find(name)), name in layer.uncommitted, _reverted(before, after, path))


def _reverted(before: Snapshot, after: Snapshot, path: str) -> bool:
    old, new = locate(before, path), locate(after, path)
    if new.name not in new.layer.uncommitted:
        return True
    # Git's own word is not enough: the index may be gone, or hold nothing yet for a file added with --intent-to-add.
    earlier = {old.layer.committed.get(old.name), *(record.id for record in old.layer.index.find(old.name))}
    entry, was = new.layer.entry(new.name), old.layer.entry(old.name)
    if entry and entry.id in earlier and not (was and was.id == entry.id):
        return True
    as_staged = old.name in old.layer.only_staged and new.name not in new.layer.only_staged
    return as_staged and old.prefix == new.prefix and not _restaged(old.layer, new.layer, old.name)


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
            if not is_tool_cache(name) and not os.path.lexists(after.repo.root / prefix / name):
                yield prefix + name
