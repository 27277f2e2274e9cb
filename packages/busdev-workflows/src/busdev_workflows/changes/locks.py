"""What the runs of a repository do one at a time."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from busdev_lock import LockCancelled, lock_file, try_lock, waiting_lock
from busdev_runner import Workspace
from busdev_runner.ledger import Ledger
from busdev_workflows.changes.model import Change


@contextmanager
def in_turn(workspace: Workspace, purpose: str, branch: str | None = None) -> Iterator[None]:
    """Wait until no other run holds this lock, and hold it. A signal ends the waiting."""
    name = f"{purpose}-{hashlib.sha256(os.fsencode(branch or '')).hexdigest()[:8]}.lock"
    path = Ledger.of(workspace.repo).folder / name
    with ExitStack() as stack:
        try:
            if not stack.enter_context(try_lock(path)):
                with workspace.phase(f"waiting for another run ({purpose})"):
                    stack.enter_context(waiting_lock(path, cancelled=workspace.cancel))
        except LockCancelled:
            workspace.cancel.check()
            raise
        yield


def trial_mark(workspace: Workspace, change: Change) -> Path:
    """It is there from before `try` makes a checkout until after that is removed."""
    return Ledger.of(workspace.repo).folder / f"trial-{change.key.replace('/', '-')}.lock"


@contextmanager
def using_trial(workspace: Workspace, change: Change) -> Iterator[None]:
    """Keep the checkout of `try` from being removed, as under a server that runs there."""
    with trial_mark(workspace, change).open("a") as mark:
        lock_file(mark, shared=True)
        yield
