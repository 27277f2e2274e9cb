"""Cleans up after a bus-dev that was killed outright, or that could not look at the tree after a step."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import busdev_gitops as gitops
from busdev_runner.errors import Failure
from busdev_runner.events import Detail, Warned
from busdev_runner.host import Host
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.ledger.records import ChangeRow
from busdev_runner.watch import Watch

# The kind of fact that marks a change as recorded late, when the user may have added to it.
LATE = "late"


def recover(host: Host, env: Mapping[str, str], ledger: Ledger, tree: Path) -> None:
    """End what killed runs left running in `tree`, and record what they left changed. Hold its lock."""
    for run in ledger.runs(status="running", tree=tree):
        if run.state != "killed":
            continue
        from busdev_agentbridge import ProcessRef

        now = host.clock.now().timestamp()
        for step in ledger.steps(run.id):
            if step.outcome is None:
                if step.pid and step.pid_started:
                    ProcessRef(step.pid, step.pid_started).end()
                ledger.update("steps", step.id, outcome="killed", ended_at=now)
        for state in (one for one in ledger.states(run.id) if one.outcome is None):
            ledger.update("states", state.id, outcome="killed", ended_at=now)
        ledger.update("runs", run.id, status="killed", ended_at=now, bytes=1)
    for number in sorted({change.run for change in ledger.unclosed(tree) if _close(host, env, ledger, change)}):
        run = ledger.run(number)
        if any(change.paths for change in ledger.changes(run.id)):
            hint = f"`bus-dev runs diff {run.id}` shows them; `bus-dev undo {run.id} --force` takes them back"
            how = "was killed" if run.status == "killed" else "was cut off"
            host.on_event(Warned(f"run {run.id} ({run.command}) {how}, and left changes", hint))


def _close(host: Host, env: Mapping[str, str], ledger: Ledger, change: ChangeRow) -> bool:
    try:
        repo = gitops.discover(Path(change.tree), env)
        watch = Watch.resume(ledger, repo, change) if repo else None
    except gitops.GitError as error:
        host.on_event(Detail(f"run {change.run} left no snapshot of {change.tree}: {error}"))
        watch = None
    if watch is None:
        # It was killed while it saved the first snapshot, before any agent ran, or the tree is gone.
        ledger.update("changes", change.id, files="[]")
        return False
    ledger.remember(LATE, str(change.id), True)
    try:
        watch.close()
    except (Failure, gitops.GitError, OSError) as error:
        host.on_event(Warned(str(error), getattr(error, "hint", None)))  # The next run tries again.
        return False
    return True
