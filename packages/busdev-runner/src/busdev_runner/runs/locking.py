"""The directory lock, as a run takes it."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from busdev_gitops import Repository
from busdev_lock import directory_lock
from busdev_runner.events import Note
from busdev_runner.host import Host
from busdev_runner.marks import LOCKS, lock_tokens


class Locked(NamedTuple):
    # What is started with this environment joins the lock.
    env: Mapping[str, str]
    joined: bool


@contextmanager
def locked(
    host: Host, env: Mapping[str, str], where: Repository | Path, title: str, patience: float | None = None
) -> Iterator[Locked]:
    """Hold the lock of a working tree, or of a folder in no repository. Give up after `patience` seconds."""
    folder, twin_dir = (where, None) if isinstance(where, Path) else (where.root, where.git_dir)
    if isinstance(where, Repository):
        where.exclude(".bus-dev.lock*")
    tokens, end = lock_tokens(env), time.monotonic() + (patience or math.inf)

    def tell(holder: str) -> None:
        host.on_event(Note(f"waiting for the lock on {folder}, held by {holder}"))

    with directory_lock(
        folder,
        twin_dir=twin_dir,
        tokens=tokens,
        holder=f"bus-dev {title}",
        on_wait=tell,
        cancelled=lambda: host.cancel() or time.monotonic() > end,
    ) as held:
        yield Locked({**env, LOCKS: " ".join([*tokens, held.token])}, held.joined)
