"""The part of `undo` that brings ignored files back."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from busdev_gitops import Repository
from busdev_runner.ignored.records import Versions, ignored_paths, recorded_versions
from busdev_runner.ignored.watching import IgnoredWatch
from busdev_runner.ignored.writers import files_in_use
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.ledger.records import ChangeRow


@dataclass
class IgnoredUndone:
    restored: list[str] = field(default_factory=list)
    edited: list[str] = field(default_factory=list)
    # Left alone: another program has them open, and would go on writing to the file that was replaced.
    in_use: list[str] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)


def paths_to_undo(ledger: Ledger, changes: Sequence[ChangeRow]) -> set[str]:
    """The ignored files that these steps changed, less those that an earlier one changed while Git still saw them."""
    found: set[str] = set()
    seen_by_git: set[str] = set()
    for change in changes:
        found.update(path for path in ignored_paths(ledger, change) if path not in seen_by_git)
        seen_by_git.update(change.paths)
    return found


def undo_ignored(
    ledger: Ledger, watch: IgnoredWatch | None, changes: Sequence[ChangeRow], paths: Collection[str], *, force: bool
) -> IgnoredUndone:
    """Make each file as it was before the first step that changed it. `watch` has the present versions."""
    result = IgnoredUndone()
    if not paths or watch is None:
        return result
    present = watch.before
    first, last = _first_and_last(ledger, present.repo, changes)
    result.lost = sorted(path for path in paths if path not in first)
    in_use = set() if force else files_in_use(present.repo.root)
    waiting: dict[int, list[str]] = {}
    for path in sorted(first.keys() & paths):
        if first[path].before.same_as(present, path):
            continue
        if path in in_use:
            result.in_use.append(path)
        elif force or last[path].after.same_as(present, path) or not present.group(path):
            waiting.setdefault(id(first[path].before), []).append(path)
        else:
            result.edited.append(path)
    for group in waiting.values():
        back = watch.put_back(group, first[group[0]].before)
        result.restored += back
        result.lost += sorted(set(group).difference(back))
    return result


def _first_and_last(
    ledger: Ledger, repo: Repository, changes: Sequence[ChangeRow]
) -> tuple[dict[str, Versions], dict[str, Versions]]:
    first: dict[str, Versions] = {}
    last: dict[str, Versions] = {}
    for change in changes:
        versions = recorded_versions(ledger, repo, change)
        first = versions | first
        last |= versions
    return first, last
