"""What the ledger knows of ignored files: which a step changed, their earlier versions, and which have no copy."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from busdev_runner.ignored import UNCOVERED
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.ledger.pruning import KEPT_FOR_GOOD
from busdev_runner.ledger.records import ChangeRow

if TYPE_CHECKING:
    from busdev_gitops import Repository
    from busdev_gitops.snapshots.backups import Backup, IgnoredChange

# Kinds of fact: by change, the ignored paths that `undo` can put back; by module, those that have no copy.
_CHANGED = "ignored"
_UNCOPIED = "uncopied"
_PRUNED = "snapshots"
# The sandbox needs a mount for each path that has no copy.
_MOST_UNCOPIED = 300


class Versions(NamedTuple):
    """Some ignored files, before and after the step that changed them."""

    before: Backup
    after: Backup


def ignored_paths(ledger: Ledger, change: ChangeRow) -> list[str]:
    """The ignored files that a step changed or deleted, and that had a copy."""
    return list(ledger.fact(_CHANGED, str(change.id)) or ())


def record_changes(ledger: Ledger, change: ChangeRow, versions: Versions, found: list[IgnoredChange]) -> None:
    """Keep both versions of the files that a step changed, for `undo`."""
    restorable = [one for one in found if one.has_copy]
    for folder in (KEPT_FOR_GOOD, _PRUNED):
        paths = {one.path for one in restorable if one.keep_for_good == (folder == KEPT_FOR_GOOD)}
        for when, backup in zip(Versions._fields, versions, strict=True):
            file = _file(ledger, change, folder, when)
            # A step that was paused is recorded once more.
            file.unlink(missing_ok=True)
            ledger.spare.twin(file).unlink(missing_ok=True)
            if paths:
                backup.only(paths).save(file)
                ledger.spare.keep(file)
    if restorable:
        ledger.remember(_CHANGED, str(change.id), [one.path for one in restorable])
    else:
        ledger.forget(_CHANGED, str(change.id))


def recorded_versions(ledger: Ledger, repo: Repository, change: ChangeRow) -> dict[str, Versions]:
    """The versions of each of `ignored_paths` that has not been pruned."""
    from busdev_gitops.snapshots.backups import load_backup

    found: dict[str, Versions] = {}
    for folder in (KEPT_FOR_GOOD, _PRUNED):
        before = load_backup(repo, _file(ledger, change, folder, "before"))
        after = load_backup(repo, _file(ledger, change, folder, "after"))
        if before is not None and after is not None:
            found |= {path: Versions(before, after) for path in ignored_paths(ledger, change) if before.has_copy(path)}
    return found


def _file(ledger: Ledger, change: ChangeRow, folder: str, when: str) -> Path:
    return ledger.run_folder(change.run) / folder / f"{change.id}-changed-{when}.json"


def record_uncovered(ledger: Ledger, tree: Path, paths: Iterable[str]) -> None:
    """Remember files that Git no longer ignores, to keep them out of patches, prompts and commits."""
    known = ledger.fact(UNCOVERED, ledger.name_of(tree)) or ()
    ledger.remember(UNCOVERED, ledger.name_of(tree), sorted({*known, *paths}))


def uncopied_paths(ledger: Ledger, module: Path) -> list[str]:
    """The ignored files and folders that had no copy when the module's last step began, from the root of its tree."""
    return list(ledger.fact(_UNCOPIED, ledger.name_of(module)) or ())


def record_uncopied(ledger: Ledger, module: Path, paths: Iterable[str]) -> list[str]:
    """Remember what has no copy, and give the part of it that is news."""
    known = uncopied_paths(ledger, module)
    folded = _folded(paths)
    if folded != known:
        ledger.remember(_UNCOPIED, ledger.name_of(module), folded)
    return [path for path in folded if path not in known]


def _folded(paths: Iterable[str]) -> list[str]:
    """Where they are too many, the folder that holds the most of them stands for those."""
    folded = set(paths)
    while len(folded) > _MOST_UNCOPIED:
        above = Counter(f"{folder}/" for path in folded for folder in PurePosixPath(path).parents[:-1])
        # The innermost of the folders that hold equally many.
        fullest = max(above, key=lambda folder: (above[folder], len(folder)), default=None)
        if fullest is None or above[fullest] == 1:
            break
        folded = {fullest, *(path for path in folded if not path.startswith(fullest))}
    return sorted(folded)
