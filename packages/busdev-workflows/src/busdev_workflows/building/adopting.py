"""A project that has no checks is lent guessed ones. What `do` cannot check is said before any agent is paid."""

from __future__ import annotations

from collections.abc import Sequence

import busdev_gitops as gitops
import busdev_tasks as tasks
from busdev_runner import Run, listed
from busdev_runner.checks import (
    CheckResult,
    check_names,
    how_to_add,
    names_no_checks,
    prepared_workspace,
    tested_packages,
)
from busdev_runner.project import SETUP
from busdev_workflows.changes.model import Change


def adopt_checks(run: Run, worktree: gitops.Repository, change: Change) -> tuple[str, ...] | None:
    """The checks of a change, where the user's checkout has none: its base's, or else the guessed ones."""
    home = run.workspace
    if not change.request.adopt or not names_no_checks(home):
        return None
    if committed := check_names(prepared_workspace(home, worktree).with_settings(home.settings)):
        return committed
    if names := tuple(name for name in change.request.guessed if name != SETUP):
        run.note(f"this project has no checks, so these are guessed: {listed(names)}; `bus-dev adopt` writes them")
    elif not _name_packages(run):
        message = "nothing can be checked, since no test or lint tool was found; only the review will judge this"
        run.warn(message, how_to_add(home))
    return names


def name_what_is_missing(run: Run, baseline: Sequence[CheckResult]) -> None:
    """Say if the checks have no test, or a test gives no report."""
    home = run.workspace.origin or run.workspace
    if run.workspace.checks_packages:  # The hint is for the settings as the user has them.
        home = home.with_settings(None)
    tests = [result for result in baseline if not tasks.is_linter(result.command)]
    if not tests and not (run.workspace.checks_packages and _name_packages(run)):
        run.warn("no check runs a test, so nothing can prove this change", how_to_add(home))
    if tests and all(result.tests is None for result in tests):
        name = tests[0].command
        run.note(f"{name} gives no report of each test, so it is judged as a whole; for one, {how_to_add(home, name)}")


def _name_packages(run: Run) -> bool:
    """Tell whether there are any with tests."""
    packages = tested_packages(run.workspace)
    if packages:
        run.note(f"this folder has no tests, so those of each package that is touched will run: {listed(packages)}")
    return bool(packages)
