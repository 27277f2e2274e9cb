"""`check`: the project's quality checks."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from typing import Annotated

from busdev_runner.checks.as_steps import run_checks
from busdev_runner.checks.background import in_background, may_overlap
from busdev_runner.checks.in_flows import check_files
from busdev_runner.checks.on_commit import CleanChecks
from busdev_runner.checks.packages import with_touched_packages
from busdev_runner.checks.result import CheckResult, known_failures_warning
from busdev_runner.checks.running import check_commands, check_names, no_checks_warning
from busdev_runner.declaration import Word
from busdev_runner.errors import UsageError
from busdev_runner.events import Output
from busdev_runner.ignored.freezing import frozen
from busdev_runner.result import StepResult
from busdev_runner.step import Step
from busdev_runner.workspace import Run, Workspace

Since = Annotated[str, Word("COMMIT", "Excuse what fails at this commit too.")]
Task = Annotated[str, Word("ID", "Excuse what failed when this task began.")]


def run_all(workspace: Workspace, since: str, task: str, *, echo: bool) -> StepResult:
    start = _start(workspace, since, task)
    with workspace.run("check") as checking:
        module = checking.workspace
        if module.checks_packages:
            module = with_touched_packages(module, start, frozen(module.repo))
        if not check_names(module):
            checking.warn_once(*no_checks_warning(module))
        commands = check_commands(module, _proofs(checking))
        with _evidence_meanwhile(module, start) as wait_for_evidence:
            found = check_files(module, commands, partial(run_checks, checking, echo=echo), start, echo=echo)
            if found.passed:
                wait_for_evidence()
        if found.known_failures:
            checking.warn_once(*known_failures_warning(found.known_failures))
        data = {
            "ok": found.passed,
            "checks": list(map(_as_data, found.results)),
            "known_failures": found.known_failures,
        }
        result = StepResult(data=data)
        if not found.passed:
            if workspace.outer:
                checking.emit(Output(f"{found.output}\n"))
            hint = None if workspace.outer else "fix them, or let an agent: `bus-dev loop work`"
            result = replace(result, status="failed", error=found.error, hint=hint)
        checking.results.append(result)
    return result


def _evidence_meanwhile(workspace: Workspace, start: str | None) -> AbstractContextManager[Callable[[], None]]:
    """With no report, the evidence runs the whole suite on the old code. With one, it runs a few tests afterwards."""
    run = workspace.outer
    if start and run and not run.task and workspace.origin and may_overlap(workspace):
        clean = CleanChecks(workspace)
        baselines = [clean.kept(start, command) for command in check_commands(workspace)]
        if baselines and all(kept and kept.result.tests is None for kept in baselines):
            from busdev_runner.evidence.weighing import weigh_change

            return in_background(workspace, "working out the evidence", partial(weigh_change, start=start))
    return nullcontext(lambda: None)


def _start(workspace: Workspace, since: str, task: str) -> str | None:
    if task:
        from busdev_runner.tasks.store import start_of_task

        return start_of_task(workspace, task)
    start = workspace.repo.commit_id(since) if since else None
    if since and start is None:
        raise UsageError(f"there is no commit {since}", "`git log --oneline` lists them")
    return start


def _as_data(result: CheckResult) -> dict[str, object]:
    data = {name: getattr(result, name) for name in ("command", "exit_code", "problem", "output")}
    return data | {"failing_tests": [{"id": case.id, "message": case.message} for case in result.regressions]}


def _proofs(run: Run) -> list[str]:
    """In a worktree this step is the gate, where a proof that fails can still go to an agent."""
    if not (run.task and run.workspace.origin):
        return []
    from busdev_runner.tasks.store import task_proofs

    return task_proofs(run.workspace, [run.task])


def _in_flow(workspace: Workspace, *, since: Since = "", task: Task = "") -> StepResult:
    return run_all(workspace, since, task, echo=True)


STEP = Step.command(_in_flow)
