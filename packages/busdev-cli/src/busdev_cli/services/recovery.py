"""Cleans up after a bus-dev that was killed outright."""

from __future__ import annotations

from pathlib import Path

import busdev_gitops as gitops
from busdev_cli.invocation import Invocation
from busdev_cli.services.watch import Watch
from busdev_cli.state.ledger import Ledger
from busdev_cli.state.records import ChangeRow


def recover(inv: Invocation, ledger: Ledger, tree: Path) -> None:
    """End what killed runs left running in `tree`, and record what they left changed. Hold its lock."""
    for run in ledger.runs(status="running", tree=tree):
        if run.state != "killed":
            continue
        from busdev_agentbridge import ProcessRef

        unfinished = [step for step in ledger.steps(run.id) if step.outcome is None]
        for step in unfinished:
            if step.pid and step.pid_started:
                ProcessRef(step.pid, step.pid_started).end()
        for change in ledger.changes(run.id):
            if change.files is None:
                _close(inv, ledger, change)
        now = inv.clock.now().timestamp()
        for step in unfinished:
            ledger.update("steps", step.id, outcome="killed", ended_at=now)
        ledger.update("runs", run.id, status="killed", ended_at=now, bytes=1)
        if any(change.paths for change in ledger.changes(run.id)):
            hint = f"`bus-dev runs diff {run.id}` shows them; `bus-dev undo {run.id} --force` takes them back"
            inv.warn(f"run {run.id} ({run.command}) was killed, and left changes", hint)


def _close(inv: Invocation, ledger: Ledger, change: ChangeRow) -> None:
    try:
        if repo := gitops.discover(Path(change.tree), inv.env):
            Watch.resume(ledger, repo, change).close()
    except (gitops.GitError, OSError) as error:
        # It was killed while it saved the first snapshot, before any agent ran, or the tree is gone.
        inv.debug(f"run {change.run} left no snapshot of {change.tree}: {error}")
        ledger.update("changes", change.id, files="[]")
