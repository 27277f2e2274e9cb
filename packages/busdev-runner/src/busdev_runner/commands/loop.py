"""`loop`: repeats steps until the plan is done and the checks pass, or until there is a reason to stop."""

from __future__ import annotations

from collections.abc import Sequence

import busdev_gitops as gitops
from busdev_runner.checks.as_steps import run_checks
from busdev_runner.errors import Failure
from busdev_runner.files import read_text
from busdev_runner.result import StepResult
from busdev_runner.running import run_steps
from busdev_runner.runs.watch import compare
from busdev_runner.text import listed, plural
from busdev_runner.workspace import Run
from busdev_tasks import lacks_checkboxes, plan_items, require_readable
from busdev_tokens import Step as Token

_IDLE_ROUNDS = 2
# Their contracts let them fix no check, so its output would only tempt them past the contract.
_NOT_TOLD = ("spec", "stage", "triage")


def loop(run: Run, steps: Sequence[Token], rounds: int) -> None:
    """What an agent says counts for nothing: only PLAN.md, the checks and the tree do."""
    failure, idle = None, 0
    for number in range(1, rounds + 1):
        run.note(f"loop: round {number} of {rounds}")
        had_plan = run.workspace.plan_path.exists()
        idle = 0 if _changes_something(run, steps, failure) else idle + 1
        plan = read_text(run.workspace.plan_path)
        if had_plan and plan is None:
            raise Failure(f"loop stopped: round {number} deleted PLAN.md", f"`bus-dev runs diff {run.id}` shows it")
        results = run_checks(run, echo=False)
        failed = [result for result in results if result.problem]
        open_items = sum(not item.checked for item in plan_items(plan or ""))
        if not failed and lacks_checkboxes(plan or ""):
            message = "loop stopped: PLAN.md has no checkboxes, so nothing shows that its work is done"
            raise Failure(message, "begin each item with `- [ ]`, or let `bus-dev plan` write it")
        if not failed and not open_items:
            require_readable(plan or "")
            planned = "there is no PLAN.md" if plan is None else "no plan item is open"
            checked = "the checks pass" if results else "there are no checks"
            run.note(f"loop: done after {plural(number, 'round')}: {planned}, and {checked}")
            return
        names = listed(result.command for result in failed)
        output = "\n\n".join(result.report() for result in failed)
        failure = StepResult("failed", step=names, code=failed[0].exit_code or 1, output=output) if failed else None
        left = plural(open_items, "open plan item") + (f"; failing checks: {names}" if failed else "")
        if idle == _IDLE_ROUNDS:
            message = f"loop stalled: {_IDLE_ROUNDS} rounds in a row changed nothing ({left})"
            advice = "`bus-dev check` shows what fails; " if failed else ""
            raise Failure(message, advice + run.output_hint)
    raise Failure(f"loop reached its limit of {plural(rounds, 'round')} ({left})", "run it again, or raise --max")


def _changes_something(run: Run, steps: Sequence[Token], failure: StepResult | None) -> bool:
    repo, scope, store = run.workspace.repo, run.workspace.scope, run.scratch.parent / "round"
    before = gitops.take_snapshot(repo, store, scope)
    for step in steps:
        run_steps(run, [step], None if step.name in _NOT_TOLD else failure)
    difference = compare(before, gitops.take_snapshot(repo, store, scope, since=before), repo.root)
    return bool(difference.files or difference.moves)
