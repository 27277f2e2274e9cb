"""`task verify --read-only`: runs the proofs of tasks as they stand, and records no verdict."""

from __future__ import annotations

import shlex
from functools import cache

import busdev_tasks as tasks
from busdev_runner import Failure, StepResult, Workspace, listed, plural
from busdev_runner.checks import CheckResult, watched_check
from busdev_runner.tasks import open_store


def run_proofs(workspace: Workspace, task: str | None = None) -> StepResult:
    """Those of one task, or of every done one. A proof that tasks share runs once."""
    store = open_store(workspace)
    project = store.project()
    if task is None and (broken := project.broken("task")):
        raise Failure(f"a task that may be done cannot be read: {broken[0].problem}", broken[0].hint)
    chosen = project.select_tasks(status="done") if task is None else [project.find("task", task)]

    @cache
    def run(proof: str) -> CheckResult:
        try:
            name, *arguments = shlex.split(proof)
        except ValueError:
            return CheckResult(proof, None, "it is not a command", "")
        return watched_check(workspace, [name, *arguments])

    lines, reports = [], []
    for entry in (entry for entry in chosen if not entry.is_marker):
        results = [run(proof) for proof in tasks.proofs_of(store.read(entry))]
        failures = [result for result in results if result.problem]
        verdict = "FAIL" if failures else "PASS" if results else "PARTIAL"
        lines += [*(one.report() for one in failures), f"{entry.id}: {verdict}" + " (it has no proof)" * (not results)]
        commands = [{"command": one.command, "exit_code": one.exit_code, "output": one.output} for one in results]
        reports.append({"id": entry.id, "verdict": verdict, "commands": commands})
    # Among all tasks, one that was closed without a proof cannot break, and must not fail every build.
    allowed = ("PASS", "PARTIAL") if task is None else ("PASS",)
    text, data = "\n".join(lines), reports if task is None or not reports else reports[0]
    if failed := [str(report["id"]) for report in reports if report["verdict"] not in allowed]:
        error = f"{plural(len(failed), 'task')} did not pass: {listed(failed)}"
        return StepResult("failed", text, data, error, f"`bus-dev task show {failed[0]}` has its criteria")
    if not reports:
        workspace.note("no task has proofs to run")
    return StepResult(text=text, data=data)
