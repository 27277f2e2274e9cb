"""Finds the change that a person wants to look at."""

from __future__ import annotations

from busdev_runner import UsageError, Workspace, listed
from busdev_runner.ledger import Ledger
from busdev_workflows.changes import store
from busdev_workflows.changes.attention import inbox
from busdev_workflows.changes.observe import refresh
from busdev_workflows.changes.view import View, view_of
from busdev_workflows.hints import command


def viewed_run(workspace: Workspace, run_id: int | None, *, prefer_waiting: bool = False) -> View:
    """The run that was named, or the module's latest change. `prefer_waiting` puts those that wait first."""
    refresh(workspace)
    ledger = Ledger.of(workspace.repo)
    if run_id is None and prefer_waiting:
        run_id = _latest_waiting(workspace)
    if run_id is None:
        latest = store.latest(ledger, workspace.scope)
        if latest is None:
            raise UsageError("there is no change yet", f'`{command(workspace, "do")} "…"` makes one')
        run_id = latest.id
    view = view_of(ledger, ledger.run(run_id))
    if view.change is None:
        hint = f"`{command(workspace, 'runs', 'show', run_id)}` shows its steps"
        raise UsageError(f"run {run_id} is not a change, but a run of steps", hint)
    return view


def _latest_waiting(workspace: Workspace) -> int | None:
    here = (view for view in inbox(workspace) if view.change and view.change.module == workspace.scope)
    runs = [view.run.id for view in here if "accept" in view.answers or view.question]
    if runs[1:]:
        workspace.note(f"this is run {runs[0]}; also waiting: {listed(map(str, runs[1:]))}")
    return runs[0] if runs else None
