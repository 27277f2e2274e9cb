"""The directory lock, as a run takes it."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from busdev_cli.invocation import Invocation
from busdev_cli.services.marks import LOCKS, lock_tokens
from busdev_gitops import Repository
from busdev_lock import directory_lock


class Locked(NamedTuple):
    # What is started with this invocation's environment joins the lock.
    inv: Invocation
    joined: bool


@contextmanager
def locked(inv: Invocation, where: Repository | Path, title: str, patience: float | None = None) -> Iterator[Locked]:
    """Hold the lock of a working tree, or of a folder in no repository. Give up after `patience` seconds."""
    folder, twin_dir = (where, None) if isinstance(where, Path) else (where.root, where.git_dir)
    if isinstance(where, Repository):
        where.exclude(".bus-dev.lock*")
    tokens, end = lock_tokens(inv.env), time.monotonic() + (patience or math.inf)
    with directory_lock(
        folder,
        twin_dir=twin_dir,
        tokens=tokens,
        holder=f"bus-dev {title}",
        on_wait=lambda holder: inv.note(f"waiting for the lock on {folder}, held by {holder}"),
        cancelled=lambda: inv.cancel() or time.monotonic() > end,
    ) as held:
        yield Locked(inv.with_env(**{LOCKS: " ".join([*tokens, held.token])}), held.joined)
