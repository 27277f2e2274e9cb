"""On a terminal, a delivered branch is answered at once."""

from __future__ import annotations

from collections.abc import Callable

from busdev_runner import StepResult, Workspace
from busdev_runner.ledger import Ledger
from busdev_workflows.changes import store
from busdev_workflows.changes.outcome import diff_of
from busdev_workflows.commands.answers import accept, reject, revise

_CHOICES = ("accept", "diff", "reject", "later")


def ask_about(workspace: Workspace, result: StepResult, show: Callable[[StepResult], StepResult]) -> StepResult:
    """Ask until the branch of `result` is landed, removed or left. With nobody to ask, give `result` as it is."""
    while workspace.host.interactive and isinstance(data := result.data, dict) and data.get("status") == "delivered":
        run, detail, answer = data["run"], "", "diff"
        result = show(result)
        while answer == "diff":
            answer = workspace.ask("Land it?", _CHOICES, detail=detail, free_text=True) or "later"
            work = store.get(Ledger.of(workspace.repo), run).work
            detail = diff_of(workspace, work) if work and answer == "diff" else ""
        if answer == "accept":
            result = accept(workspace, run)
        elif answer == "reject":
            result = reject(workspace, run)
        elif answer != "later":
            result = revise(workspace, answer, run)
    return result
