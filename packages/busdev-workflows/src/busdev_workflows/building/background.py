"""Hands a change to a process that outlives this one and its terminal."""

from __future__ import annotations

import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from busdev_agentbridge import ProcessRef
from busdev_runner import LOCKS, MODULE_ROOT, Workspace
from busdev_runner.ledger import Ledger
from busdev_workflows.changes import events, store
from busdev_workflows.changes.model import Change
from busdev_workflows.changes.transitions import MovedOn


def hand_over(workspace: Workspace, change: Change, program: Sequence[str], log: Path) -> ProcessRef:
    """Start `program` with the change's id added. Until that claims the change, it counts as the change's worker."""
    assert change.worker and change.worker.hands_over
    ledger = Ledger.of(workspace.repo)
    log.parent.mkdir(parents=True, exist_ok=True)
    env = {name: value for name, value in workspace.env.items() if name != LOCKS} | {MODULE_ROOT: str(workspace.root)}
    with log.open("ab") as output:
        child = subprocess.Popen(
            [*program, str(change.id)],
            cwd=workspace.root,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    process = ProcessRef.of(child.pid)
    child.returncode = 0  # Nobody waits for it, on purpose.
    worker = replace(change.worker, pid=process.pid, started=process.started)
    # It may have been quicker than we are.
    with suppress(MovedOn):
        store.apply(ledger, change.key, events.Claimed(worker), version=change.version)
        ledger.update("runs", change.id, pid=process.pid, pid_started=process.started)
    return process
