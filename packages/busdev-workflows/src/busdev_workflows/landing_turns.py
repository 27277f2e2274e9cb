"""Unattended runs that land on one branch take turns."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager

from busdev_lock import try_lock
from busdev_runner.workspace import Run

_POLL_SECONDS = 0.05


@contextmanager
def landing_turn(run: Run, branch: str | None) -> Iterator[None]:
    """Without it, quick runs would keep moving the branch while a slow one is verified again, until that gave up."""
    if not run.host.unattended:
        yield
        return
    name = hashlib.sha256(os.fsencode(branch or "")).hexdigest()[:8]
    while True:
        with try_lock(run.ledger.folder / f"landing-{name}.lock") as ours:
            if ours:
                yield
                return
        run.host.clock.sleep(_POLL_SECONDS, run.cancel)
