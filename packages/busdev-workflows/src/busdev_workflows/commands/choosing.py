"""Finds the run that a command means, and the module in which to work on it."""

from __future__ import annotations

from pathlib import Path

from busdev_runner import Failure, UsageError, Workspace, listed, one_line
from busdev_runner.ledger import Ledger
from busdev_workflows.changes.attention import inbox
from busdev_workflows.changes.observe import refresh
from busdev_workflows.changes.view import View, view_of
from busdev_workflows.hints import command


def meant_run(workspace: Workspace, run_id: int | None, answer: str) -> View:
    """The run that was named, or the only one that waits for this answer."""
    refresh(workspace)
    ledger = Ledger.of(workspace.repo)
    if run_id is not None:
        return view_of(ledger, ledger.run(run_id))
    here = [view for view in inbox(workspace) if view.run.root == str(workspace.root)]
    # An answer that a kill cut short is given again.
    fitting = [one for one in here if answer in one.answers or (one.change and one.change.unfinished_answer == answer)]
    fitting = [one for one in fitting if one.status != "running"] or fitting
    if not fitting:
        what = "no run is live" if answer == "stop" else f"no run waits for `{answer}`"
        raise UsageError(what, f"`{command(workspace, 'status')}` shows what there is")
    if len(fitting) > 1:
        names = listed(f"{one.run.id} ({one_line(one.title, 40)})" for one in fitting)
        raise UsageError(
            f"more than one run could be meant: {names}", f"name it: `{command(workspace, answer, fitting[0].run.id)}`"
        )
    return fitting[0]


def delivered_runs(workspace: Workspace) -> list[int]:
    views = (view for view in inbox(workspace) if view.status == "delivered")
    return [view.run.id for view in views if view.change and view.change.module == workspace.scope]


def workspace_of(workspace: Workspace, view: View) -> Workspace:
    """The module where the run was started. Work in a worktree can go on from any checkout."""
    root = Path(view.run.root)
    change = view.change
    if not root.is_dir() and change and change.work_branch:
        root = workspace.repo.root / change.module
    if not root.is_dir():
        raise Failure(f"run {view.run.id} was started in {view.run.root}, which is gone", "run it again")
    there = workspace.module_at(root).required()
    # An answer may run the checks on its agents' work again.
    kept = change.request.options.get("sandbox") if change else None
    return there.with_options(sandbox=there.options.sandbox or kept)
