"""Tells damage to an ignored file from what programs do to their own files."""

from __future__ import annotations

import re

from busdev_gitops.snapshots import backups
from busdev_runner.ignored.watching import IgnoredWatch

# No write by a database's own program changes how it begins.
_SQLITE = b"SQLite format 3\0"
_FOR_TESTS = re.compile(r"(^|[/._-])test(s|ing)?[/._-]", re.IGNORECASE)


def is_routine(files: IgnoredWatch, change: backups.IgnoredChange) -> bool:
    """Whether it looks like a test suite's rewrite of its own report, output or test database."""
    worth = backups.worth_of(change.path)
    if worth == backups.Worth.OUTPUT:
        return change.kind == "changed" or not is_harm(files, change)
    if worth == backups.Worth.DATABASE:
        return change.kind == "changed" and bool(_FOR_TESTS.search(change.path))
    return change.has_copy and not is_harm(files, change)


def is_harm(files: IgnoredWatch, change: backups.IgnoredChange) -> bool:
    """Whether the change is one that no program makes to its own log, database or state."""
    file = files.before.repo.root / change.path
    worth = backups.worth_of(change.path)
    if change.kind == "deleted":
        return worth != backups.Worth.OUTPUT or not file.parent.is_dir()
    if worth == backups.Worth.SECRET or file.is_symlink():
        return True
    if worth == backups.Worth.OUTPUT:
        return False
    earlier = files.before.read(change.path)
    later = files.now().read(change.path)
    if later is None or not earlier:
        return False
    return not later or (earlier.startswith(_SQLITE) and not later.startswith(_SQLITE))
