"""What the runs of a repository do one at a time."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from busdev_lock import try_lock
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.workspace import Run, Workspace

_POLL_SECONDS = 0.05


@contextmanager
def in_turn(workspace: Workspace, name: str) -> Iterator[None]:
    """Wait until no other run holds the turn of this name, and hold it."""
    while True:
        with try_lock(Ledger.of(workspace.repo).folder / f"{name}.lock") as ours:
            if ours:
                yield
                return
        workspace.host.clock.sleep(_POLL_SECONDS, workspace.cancel)


def landing_turn(run: Run, branch: str | None) -> AbstractContextManager[None]:
    """Without it, quick runs would keep moving the branch while a slow one is verified again, until that gave up."""
    name = hashlib.sha256(os.fsencode(branch or "")).hexdigest()[:8]
    return in_turn(run.workspace, f"landing-{name}") if run.host.unattended else nullcontext()
