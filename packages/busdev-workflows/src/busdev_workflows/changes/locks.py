"""What the runs of a repository do one at a time."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from busdev_lock import LockCancelled, waiting_lock
from busdev_runner import Workspace
from busdev_runner.ledger import Ledger


@contextmanager
def in_turn(workspace: Workspace, purpose: str, branch: str | None = None) -> Iterator[None]:
    """Wait until no other run holds this lock, and hold it. A signal ends the waiting."""
    name = f"{purpose}-{hashlib.sha256(os.fsencode(branch or '')).hexdigest()[:8]}.lock"
    with ExitStack() as stack:
        try:
            stack.enter_context(waiting_lock(Ledger.of(workspace.repo).folder / name, cancelled=workspace.cancel))
        except LockCancelled:
            workspace.cancel.check()
            raise
        yield
