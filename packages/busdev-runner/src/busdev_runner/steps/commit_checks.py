"""What `commit` has to say of the checks."""

from __future__ import annotations

from busdev_runner.checks.running import check_names
from busdev_runner.errors import Failure
from busdev_runner.ignored.freezing import frozen
from busdev_runner.settings.project import FILE
from busdev_runner.step import StepContext

# They change no code.
_BOOKKEEPING = ("plan", "spec", "stage", "commit", "triage")


def require_checks(step: StepContext, *, staged: bool) -> None:
    """With `commit_requires_checks`, raise if a check fails on what is staged, or else on the working tree."""
    workspace = step.workspace
    if not workspace.settings.commit_requires_checks:
        return
    from busdev_runner.checks.in_flows import check_commit

    result = check_commit(workspace, frozen(workspace.repo, staged=staged))
    if not result.passed:
        hint = "they ran on what is staged, in a clean checkout; `bus-dev check` runs them on your files"
        raise Failure(f"nothing was committed, since {result.error}", hint)


def warn_if_unchecked(step: StepContext) -> None:
    """A commit that follows an agent's work could be taken for a good one."""
    names = check_names(step.workspace)
    if not names or step.workspace.settings.commit_requires_checks:
        return
    last = {one.name: one for one in step.run.ledger.steps(step.run.id)}
    worked = {attempt.step for attempt in step.run.ledger.attempts(step.run.id)}
    work = [one.id for one in last.values() if one.id in worked and one.name not in _BOOKKEEPING]
    if work and not all(name in last and last[name].id > max(work) for name in names):
        hint = f"`bus-dev check` runs the checks; `commit_requires_checks: true` in {FILE} runs them first"
        step.warn("the commit is unchecked", hint)
