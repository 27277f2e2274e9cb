"""Where the sandbox's caches lie, and when they are deleted. Each repository has a folder of its own."""

from __future__ import annotations

import hashlib
import os
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from busdev_lock import lock_file
from busdev_runner.confinement.caches.known import cache_home

MOST_BYTES = 10 * 1024**3
_DAY = 24 * 3600
_LONGEST_UNUSED = 30 * _DAY
# Between two steps of a run nothing holds the lock, and the next check needs what the set-up fetched.
_SHORTEST_UNUSED = 3600
_VERSION = 1


def folder_for(repository: Path, env: Mapping[str, str]) -> Path:
    return cache_home(env) / f"bus-dev/sandbox/v{_VERSION}" / name_for(repository)


def name_for(path: Path) -> str:
    """A name for a path that a person can recognise and that no other path has."""
    label = path.parent.name if path.name == ".git" else path.name
    return f"{label.lstrip('.')[:40]}-{hashlib.sha256(os.fsencode(path)).hexdigest()[:16]}"


@contextmanager
def in_use(folder: Path) -> Iterator[None]:
    """Keep `prune` away from a repository's folder. The time of its lock file is that of its last use."""
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _lock_of(folder).open("a") as lock:
        lock_file(lock, shared=True)
        folder.mkdir(mode=0o700, exist_ok=True)
        os.utime(lock.fileno())
        try:
            yield
        finally:
            os.utime(lock.fileno())


def prune_daily(store: Path) -> None:
    """Measuring the caches takes seconds, so it is done once a day."""
    stamp = store / "pruned"
    now = time.time()
    with suppress(OSError):
        if not stamp.exists() or now - stamp.stat().st_mtime > _DAY:
            stamp.touch()
            prune(store, now)


def prune(store: Path, now: float, most_bytes: int = MOST_BYTES) -> None:
    """Delete the folders that were not used for a month, and then the least recently used until the rest fit."""
    used_at = {lock.with_suffix(""): lock.stat().st_mtime for lock in store.glob("*.lock")}
    kept_bytes = 0
    for folder in sorted(filter(Path.is_dir, used_at), key=used_at.__getitem__, reverse=True):
        unused = now - used_at[folder]
        size = _size_of(folder)
        is_due = unused > _LONGEST_UNUSED or (unused > _SHORTEST_UNUSED and kept_bytes + size > most_bytes)
        if not (is_due and _retire(folder)):
            kept_bytes += size
    for retired in store.glob("*.retired"):
        _delete(retired)


def _lock_of(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.lock")


def _retire(folder: Path) -> bool:
    """Rename the folder, so that a kill cannot leave half a cache in use. False if a process has it."""
    with _lock_of(folder).open("a") as lock:
        if not lock_file(lock, wait=False):
            return False
        folder.rename(folder.with_name(f"{os.urandom(8).hex()}.retired"))
    return True


def _size_of(folder: Path) -> int:
    size = 0
    for parent, folders, files in os.walk(folder):
        for name in (*folders, *files):
            with suppress(OSError):
                size += os.lstat(f"{parent}/{name}").st_blocks * 512
    return size


def _delete(folder: Path) -> None:
    # Go makes its modules' folders read-only.
    for parent, names, _ in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            if not path.is_symlink():
                path.chmod(0o700)
    shutil.rmtree(folder, ignore_errors=True)
