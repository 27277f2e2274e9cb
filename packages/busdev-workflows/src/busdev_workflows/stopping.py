"""`stop`: ends a live run so that it can go on later."""

from __future__ import annotations

import os
import signal
import time
from contextlib import suppress

from busdev_agentbridge import ProcessRef
from busdev_runner.errors import Failure, UsageError
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.ledger.records import RunRow
from busdev_runner.marks import started_by_bus_dev
from busdev_runner.result import StepResult
from busdev_runner.workspace import Workspace
from busdev_workflows.deliveries import STOPPED
from busdev_workflows.hints import command
from busdev_workflows.stamps import require_stamp
from busdev_workflows.standing import meant_run

# An agent gets a few seconds' grace, and then its changes are checked.
_PATIENCE_SECONDS = 120


def stop(workspace: Workspace, run_id: int | None = None, *, stamp: str | None = None) -> StepResult:
    """Its worktree is kept, and so are its agent's session and changes."""
    refuse_agents(workspace, "stop a run")
    standing = meant_run(workspace, run_id, "stop")
    require_stamp(workspace, standing, stamp)
    if standing.kind != "running":
        raise UsageError(f"run {standing.run.id} is not running", f"`{command(workspace, 'status')}` shows what is")
    stop_process(workspace, standing.run)
    run = standing.run.id
    then = f"; `{command(workspace, 'flow', 'continue', run)}` goes on with it" if standing.launch else ""
    return StepResult(text=f"run {run} is stopped{then}", data={"run": run, "status": "stopped"})


def stop_process(workspace: Workspace, run: RunRow) -> None:
    """Signal a run's process, and wait until the run has ended."""
    ledger, end = Ledger.of(workspace.repo), time.monotonic() + _PATIENCE_SECONDS
    ledger.remember(STOPPED, str(run.id), True)
    if ProcessRef(run.pid, run.pid_started).alive():
        with suppress(ProcessLookupError):
            os.kill(run.pid, signal.SIGTERM)
    while ledger.run(run.id).state == "running":
        workspace.cancel.check()
        if time.monotonic() > end:
            raise Failure(
                f"run {run.id} has not stopped after {_PATIENCE_SECONDS} seconds", f"`kill -9 {run.pid}` ends it"
            )
        time.sleep(0.05)


def refuse_agents(workspace: Workspace, what: str) -> None:
    if started_by_bus_dev(workspace.env):
        raise Failure(f"an agent that bus-dev started may not {what}", "say so in your answer; a person decides")
