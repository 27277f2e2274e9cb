"""What a person is told of ignored files."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from busdev_gitops import Remark
from busdev_runner.text import listed

if TYPE_CHECKING:
    from busdev_gitops.snapshots.backups import IgnoredChange


def about_changes(step: str, run: int, changes: Sequence[IgnoredChange]) -> Iterator[Remark]:
    """Name the ignored files that were changed or deleted, and say how each comes back."""
    undo = f"`bus-dev undo {run} --ignored` brings back just these, and `bus-dev undo {run}` the rest too"
    for kind in ("deleted", "changed"):
        found = [change for change in changes if change.kind == kind]
        text = f"ignored files were {kind} during {step}"
        if kept := [change.path for change in found if change.has_copy and change.keep_for_good]:
            yield Remark(f"{text}: {listed(kept)}", undo)
        if large := [change.path for change in found if change.has_copy and not change.keep_for_good]:
            yield Remark(f"{text}: {listed(large)}", f"until this run's records are pruned, {undo}")
        if lost := [change.path for change in found if not change.has_copy]:
            yield Remark(f"{text}, and have no copy: {listed(lost)}")


def about_uncopied(paths: Sequence[str]) -> Remark:
    from busdev_gitops.snapshots.backups import LARGEST_TOTAL, MOST_ENTRIES

    limits = f"50 MB a file, and {LARGEST_TOTAL >> 20} MB and {MOST_ENTRIES:,} files in all"
    return Remark(
        f"these ignored files have no copy, so `undo` cannot bring them back: {listed(paths)}",
        f"the limits are {limits}; the sandbox keeps the rest read-only, and with --worktree no agent works here",
    )


def about_displaced(paths: Sequence[str], folder: Path) -> Remark:
    text = f"these were in the place of your files, so they were moved: {listed(paths)}"
    return Remark(text, f"they are in {folder}")
