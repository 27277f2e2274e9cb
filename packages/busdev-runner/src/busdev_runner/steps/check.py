"""`check`: the project's quality checks."""

from __future__ import annotations

from dataclasses import asdict, replace

from busdev_runner.checking import run_checks
from busdev_runner.result import StepResult
from busdev_runner.step import Step
from busdev_runner.text import listed
from busdev_runner.workspace import Workspace


def run(workspace: Workspace, *, as_json: bool = False) -> StepResult:
    with workspace.run("check") as checking:
        results = run_checks(checking, echo=not as_json)
        failed = listed(f"{result.command} ({result.problem})" for result in results if result.problem)
        result = StepResult(data={"ok": not failed, "checks": [asdict(result) for result in results]})
        if failed:
            hint = "fix them, or let an agent: `bus-dev loop work`"
            result = replace(result, status="failed", error=f"checks failed: {failed}", hint=hint)
        checking.results.append(result)
    return result


STEP = Step.command(run)
