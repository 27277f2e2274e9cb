"""Decides whose the changes are that were made while no bus-dev was looking."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from busdev_runner import listed
from busdev_workflows.flows.flow_run import FlowRun

_BEAT_SECONDS, _LATE_SECONDS = 1, 5


@contextmanager
def heartbeat(flow: FlowRun) -> Iterator[None]:
    """Leaves the time of a kill on disk."""
    stopped, path = threading.Event(), flow.folder / "alive"

    def beat() -> None:
        while not stopped.wait(_BEAT_SECONDS):
            with suppress(OSError):  # An agent may have deleted the folder, or filled the disk.
                path.touch()

    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        stopped.set()


def catch_up(flow: FlowRun) -> None:
    """In a pause they are the user's. An agent's are credited only once its contract has been checked."""
    progress, alive = flow.progress, flow.folder / "alive"
    if progress.waiting and progress.waiting[0] == "inline":
        return
    if not progress.active:
        flow.look(ours=False)
        return
    if alive.exists():
        _concede_late(flow, alive.stat().st_mtime + _LATE_SECONDS)
    if progress.change is None:
        flow.look(ours=True)


def _concede_late(flow: FlowRun, killed_at: float) -> None:
    """What changed after the kill may be the user's: a contract must not put it back, and a commit must ask."""
    progress, claim, repo = flow.progress, flow.progress.claim, flow.run.workspace.repo
    now = flow.run.workspace.uncommitted()
    late = {path for path, digest in now.items() if claim.seen.get(path) != digest}
    log = repo.git_dir / "logs" / "HEAD"
    if log.exists() and log.stat().st_mtime > killed_at:
        progress.change = None  # The user has committed, so the state's first snapshot would blame the agent.
    else:
        late = {path for path in late if _changed_at(repo.root / path) > killed_at}
        # The time of a deletion is a guess, and to put the user's file back loses nothing.
        late -= {path for path in claim.theirs if not os.path.lexists(repo.root / path)}
    if late:
        claim.concede({path: now[path] for path in late})
        progress.late, progress.worked = sorted({*progress.late, *late}), True
        flow.run.warn(f"these files changed after the run was killed, and may be yours: {listed(sorted(late))}")


def _changed_at(path: Path) -> float:
    """`mv` and `cp -p` keep a file's own time, and a deletion shows only in its folder's."""
    stat = next(place for place in (path, *path.parents) if os.path.lexists(place)).lstat()
    return max(stat.st_mtime, stat.st_ctime)
