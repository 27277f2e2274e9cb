"""What the runs of a repository do one at a time."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager

from busdev_lock import try_lock
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.workspace import Workspace

_POLL_SECONDS = 0.05


@contextmanager
def in_turn(workspace: Workspace, purpose: str, branch: str | None = None) -> Iterator[None]:
    """Wait until no other run holds this lock, and hold it. A signal ends the waiting."""
    name = f"{purpose}-{hashlib.sha256(os.fsencode(branch or '')).hexdigest()[:8]}.lock"
    while True:
        with try_lock(Ledger.of(workspace.repo).folder / name) as ours:
            if ours:
                yield
                return
        workspace.host.clock.sleep(_POLL_SECONDS, workspace.cancel)
