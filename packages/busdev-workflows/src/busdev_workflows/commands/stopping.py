"""`stop`: ends a live run so that it can go on later."""

import os
import signal
import time
from contextlib import suppress

from busdev_agentbridge import ProcessRef
from busdev_runner import Failure, RunId, Stamp, StepResult, UsageError, Workspace, command
from busdev_workflows import hints
from busdev_workflows.changes import events, store
from busdev_workflows.changes.transitions import MovedOn
from busdev_workflows.changes.view import View
from busdev_workflows.commands.choosing import meant_run

# An agent gets a few seconds' grace, and then its changes are checked.
_PATIENCE_SECONDS = 120


@command("stop", "bus-dev stop 12")
def stop(workspace: Workspace, run_id: RunId = None, *, stamp: Stamp = None) -> StepResult:
    """End a live run so that it can go on later. Its worktree is kept, and so are its agent's session and changes."""
    hints.refuse_agents(workspace, "stop a run")
    view = meant_run(workspace, run_id, "stop")
    run = view.run.id
    view.require_stamp(stamp)
    if view.status != "running":
        raise UsageError(f"run {run} is not running", f"`{hints.command(workspace, 'status')}` shows what is")
    stop_process(workspace, view)
    change = store.find(view.ledger, run)
    text = f"run {run} is stopped"
    if change and change.can_go_on:
        text += f"; `{hints.command(workspace, 'flow', 'continue', run)}` goes on with it"
    return StepResult(text=text, data={"run": run, "status": "stopped"})


def stop_process(workspace: Workspace, view: View) -> None:
    """Signal the process that works on a run, and wait until it has let go."""
    process = ProcessRef(view.run.pid, view.run.pid_started)
    if view.change and view.change.worker:
        process = ProcessRef(view.change.worker.pid, view.change.worker.started)
        with suppress(MovedOn):  # It has just ended by itself.
            store.apply(view.ledger, view.change.key, events.StopRequested())
    if process.alive():
        with suppress(ProcessLookupError):
            os.kill(process.pid, signal.SIGTERM)
    end = time.monotonic() + _PATIENCE_SECONDS
    while _is_held(view):
        workspace.cancel.check()
        if time.monotonic() > end:
            message = f"run {view.run.id} has not stopped after {_PATIENCE_SECONDS} seconds"
            raise Failure(message, f"`kill -9 {process.pid}` ends it")
        time.sleep(0.05)


def _is_held(view: View) -> bool:
    change = store.find(view.ledger, view.run.id)
    return view.ledger.run(view.run.id).state == "running" or bool(change and change.worker)
