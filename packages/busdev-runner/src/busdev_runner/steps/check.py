"""`check`: the project's quality checks."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from busdev_runner.checks.as_steps import run_checks
from busdev_runner.checks.in_flows import check_files, commands_of
from busdev_runner.checks.running import NO_CHECKS, CheckResult, check_names
from busdev_runner.result import StepResult
from busdev_runner.step import Step
from busdev_runner.workspace import Run, Workspace


def run_all(workspace: Workspace, *, echo: bool) -> StepResult:
    with workspace.run("check") as checking:
        if not check_names(checking.workspace):
            checking.warn_once(*NO_CHECKS)
        commands = commands_of(checking.workspace, _proofs(checking))
        found = check_files(checking.workspace, commands, partial(run_checks, checking, echo=echo), echo=echo)
        result = StepResult(data={"ok": found.passed, "checks": list(map(_as_data, found.results))})
        if not found.passed:
            hint = None if workspace.outer else "fix them, or let an agent: `bus-dev loop work`"
            result = replace(result, status="failed", error=found.error, hint=hint)
        checking.results.append(result)
    return result


def _as_data(result: CheckResult) -> dict[str, object]:
    return {name: getattr(result, name) for name in ("command", "exit_code", "problem", "output")}


def _proofs(run: Run) -> list[str]:
    """In a worktree this step is the gate, where a proof that fails can still go to an agent."""
    if not (run.task and run.workspace.origin):
        return []
    from busdev_runner.tasks.store import task_proofs

    return task_proofs(run.workspace, [run.task])


STEP = Step.command(lambda workspace: run_all(workspace, echo=True))
