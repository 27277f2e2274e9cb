"""Gives an agent the conflict, or the failure, that a moved base has caused."""

from __future__ import annotations

from busdev_runner.errors import Failure
from busdev_runner.result import StepResult
from busdev_runner.workspace import Run
from busdev_workflows.changes.branches import tip_of
from busdev_workflows.changes.model import Change
from busdev_workflows.flow_call import FlowCall
from busdev_workflows.machine import run_states


def repair(run: Run, call: FlowCall, change: Change) -> StepResult:
    """`run` is in the change's worktree. The result is one merge commit, which is checked and reviewed."""
    assert change.work
    home = run.workspace.origin or run.workspace
    if (base := tip_of(home, change.base)) is None:
        raise Failure(f"the branch {change.base} is gone", f"`bus-dev reject {change.id}` keeps the work as a patch")
    request = change.request
    values = {
        "request": "\n\n".join([request.values.get("goal") or change.work.title, *request.revisions]),
        "fork": change.work.start,
        "start": base,
        "base": change.base or "HEAD",
        "tags": request.values.get("tags", "refactor" if change.work.evidence != "proven" else ""),
    }
    return run_states(run, call.at(f"{change.key}/repair{change.repairs}"), "@repair", values)
