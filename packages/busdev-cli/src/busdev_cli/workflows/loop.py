"""`loop`: repeats steps until the plan is done and the checks pass, or until there is a reason to stop."""

from __future__ import annotations

from collections.abc import Sequence

import busdev_gitops as gitops
from busdev_cli.errors import Failure
from busdev_cli.files import read_text
from busdev_cli.runner import run_steps
from busdev_cli.services.watch import compare
from busdev_cli.state.run import Run
from busdev_cli.steps.context import Setback
from busdev_cli.text import listed, plural
from busdev_cli.workflows.checking import run_checks
from busdev_tasks import plan_items
from busdev_tokens import Step

_IDLE_ROUNDS = 2
# Their contracts let them mend no check, so its output would only tempt them past the contract.
_NOT_TOLD = ("spec", "stage", "triage")


def loop(run: Run, steps: Sequence[Step], rounds: int) -> None:
    """What an agent says counts for nothing: only PLAN.md, the checks and the tree do."""
    setback, idle = None, 0
    for number in range(1, rounds + 1):
        run.inv.note(f"loop: round {number} of {rounds}")
        had_plan = run.module.plan_path.exists()
        idle = 0 if _changes_something(run, steps, setback) else idle + 1
        plan = read_text(run.module.plan_path)
        if had_plan and plan is None:
            raise Failure(f"loop stopped: round {number} deleted PLAN.md", f"`bus-dev runs diff {run.id}` shows it")
        results = run_checks(run, echo=False)
        failed = [result for result in results if result.problem]
        open_items = sum(not item.checked for item in plan_items(plan or ""))
        if not failed and not open_items:
            planned = "there is no PLAN.md" if plan is None else "no plan item is open"
            checked = "the checks pass" if results else "there are no checks"
            run.inv.note(f"loop: done after {plural(number, 'round')}: {planned}, and {checked}")
            return
        names = listed(result.command for result in failed)
        setback = Setback(names, failed[0].exit_code or 1, "\n\n".join(r.report() for r in failed)) if failed else None
        left = plural(open_items, "open plan item") + (f"; failing checks: {names}" if failed else "")
        if idle == _IDLE_ROUNDS:
            message = f"loop stalled: {_IDLE_ROUNDS} rounds in a row changed nothing ({left})"
            advice = "`bus-dev check` shows what fails; " if failed else ""
            raise Failure(message, advice + run.output_hint)
    raise Failure(f"loop reached its limit of {plural(rounds, 'round')} ({left})", "run it again, or raise --max")


def _changes_something(run: Run, steps: Sequence[Step], setback: Setback | None) -> bool:
    repo, scope, store = run.module.repo, run.module.scope, run.scratch.parent / "round"
    before = gitops.take_snapshot(repo, store, scope)
    for step in steps:
        run_steps(run, [step], None if step.name in _NOT_TOLD else setback)
    difference = compare(before, gitops.take_snapshot(repo, store, scope, since=before), repo.root)
    return bool(difference.files or difference.moves)
