"""Keeps the record of runs within a size.

Rows, patches, the copies of ignored files that a step destroyed, and unfinished runs are never pruned.
"""

from __future__ import annotations

import shutil

from busdev_runner.ledger import event_log
from busdev_runner.ledger.ledger import Ledger

SIZE_LIMIT = 500 * 1024 * 1024
_PRUNED = ("streams", "snapshots")
# The folder of a run that names the ignored files which it destroyed. It stays, and so do the copies that it names.
KEPT_FOR_GOOD = "ignored"
# However large the newest runs are, they can be read and undone.
_ALWAYS_KEPT = 5
# Shared contents are weighed and swept each time that they have grown by this part of the limit.
_SWEEP_EVERY = 0.1


def size_of(ledger: Ledger, run: int) -> int:
    """The bytes of a run's own files that pruning would free."""
    folder = ledger.run_folder(run)
    return sum(path.lstat().st_size for name in _PRUNED for path in (folder / name).rglob("*"))


def delete_run(ledger: Ledger, run: int) -> None:
    """Remove all of a run that has ended, and that paid no agent."""
    ledger.delete_rows(run)
    folder = ledger.run_folder(run)
    for path in (ledger.spare.twin(folder), folder):
        shutil.rmtree(path, ignore_errors=True)


def prune(ledger: Ledger, limit: int = SIZE_LIMIT) -> None:
    """Drop the streams, snapshots and events of the oldest runs past `limit` bytes.

    Shared contents count for the newest run that needs them, and not at all while one of the newest five does.
    """
    if not ledger.spare.guarding():
        ledger.store.release_history()
    runs = [run for run in ledger.runs() if run.bytes]
    sweep = ledger.store.growth() > limit * _SWEEP_EVERY
    weights = ledger.store.weigh(ledger.run_folder(run.id) / "snapshots" for run in runs) if sweep else [0] * len(runs)
    total = 0
    for newer, (run, shared) in enumerate(zip(runs, weights, strict=True)):
        total += (run.bytes or 0) + (shared if newer >= _ALWAYS_KEPT else 0)
        if total > limit and newer >= _ALWAYS_KEPT and run.status not in ("running", "paused"):
            folder = ledger.run_folder(run.id)
            ledger.update("runs", run.id, bytes=None)
            (folder / event_log.FILE).unlink(missing_ok=True)
            for path in (ledger.spare.twin(folder / "snapshots"), *(folder / name for name in _PRUNED)):
                shutil.rmtree(path, ignore_errors=True)
    if sweep:
        # The spares count too: they are all that a step has whose agent is deleting the records just now.
        roots = (ledger.folder, ledger.spare.twin(ledger.folder))
        patterns = ("runs/*/snapshots", f"runs/*/{KEPT_FOR_GOOD}")
        ledger.store.sweep(folder for root in roots for pattern in patterns for folder in root.glob(pattern))
