"""Keeps the record of runs within a size. Rows, patches and unfinished runs are never pruned."""

from __future__ import annotations

import shutil

from busdev_runner.ledger import event_log
from busdev_runner.ledger.ledger import Ledger

SIZE_LIMIT = 500 * 1024 * 1024
_PRUNED = ("streams", "snapshots")
# However large the newest runs are, they can be read and undone.
_ALWAYS_KEPT = 5


def size_of(ledger: Ledger, run: int) -> int:
    """The bytes that pruning a run would free."""
    folder = ledger.run_folder(run)
    return sum(path.lstat().st_size for name in _PRUNED for path in (folder / name).rglob("*"))


def prune(ledger: Ledger, limit: int = SIZE_LIMIT) -> None:
    """Drop the streams, snapshots and events of the oldest runs past `limit` bytes."""
    total = 0
    for newer, run in enumerate(run for run in ledger.runs() if run.bytes):
        total += run.bytes or 0
        if total > limit and newer >= _ALWAYS_KEPT and run.status not in ("running", "paused"):
            ledger.update("runs", run.id, bytes=None)
            (ledger.run_folder(run.id) / event_log.FILE).unlink(missing_ok=True)
            for name in _PRUNED:
                shutil.rmtree(ledger.run_folder(run.id) / name, ignore_errors=True)
