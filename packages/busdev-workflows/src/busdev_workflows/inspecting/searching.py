"""Finds runs by their words and their state."""

from __future__ import annotations

from collections.abc import Iterator

from busdev_runner import UsageError, one_line
from busdev_runner.ledger import Ledger
from busdev_workflows.changes.view import View, view_of

STATES = ("building", "queued", "waiting", "ready", "stopped", "failed", "landed", "reverted", "rejected", "done")
# What else may be stored for each: a killed change is stored as it last was, and a run of plain steps has a status.
_ALSO_STORED_AS = {
    "building": ("running",),
    "waiting": ("paused",),
    "ready": ("queued",),
    "stopped": ("building", "queued", "running", "killed", "cancelled"),
    "done": ("ok",),
}
_OF_PLAIN_RUNS = {"running": "building", "paused": "waiting", "killed": "stopped", "cancelled": "stopped", "ok": "done"}


def search_runs(ledger: Ledger, text: str, state: str, before: int | None, batch: int) -> Iterator[View]:
    """The newest first. They are read `batch` at a time."""
    if state and state not in STATES:
        raise UsageError(f'"{one_line(state)}" is not a state', f"use one of {', '.join(STATES)}")
    stored = (state, *_ALSO_STORED_AS.get(state, ())) if state else ()
    while runs := ledger.runs_before(before, batch, text=text.strip(), states=stored):
        for view in (view_of(ledger, run) for run in runs):
            if state in ("", view.state or _OF_PLAIN_RUNS.get(view.run.state, view.run.state)):
                yield view
        before = runs[-1].id
