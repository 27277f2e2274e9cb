"""The quality checks, as steps of a run."""

from __future__ import annotations

from contextlib import suppress

from busdev_cli.errors import Failure
from busdev_cli.invocation import Invocation
from busdev_cli.module import Module
from busdev_cli.runner import open_step
from busdev_cli.services.checks import NO_CHECKS, CheckResult, check_names, run_check
from busdev_cli.settings.project import read_project
from busdev_cli.state.run import Run
from busdev_cli.steps import script


class _CheckFailed(Failure):
    """Marks the step as failed; the other checks still run."""


def validate_checks(inv: Invocation, module: Module) -> None:
    """Raise for a check that cannot run."""
    for name in check_names(module, read_project(module.root)):
        script.validate(inv, module, name)


def run_checks(run: Run, *, echo: bool) -> list[CheckResult]:
    """Run every check. With none set up, warn and go on."""
    names = check_names(run.module, run.project)
    if not names:
        run.warn_once(*NO_CHECKS)
    results = []
    for name in names:
        with suppress(_CheckFailed), open_step(run, name, builtin=False) as step:
            result = run_check(run.inv, run.module, name, echo=echo, on_start=step.record.started)
            results.append(result)
            run.inv.note(f"check {name}: {f'failed ({result.problem})' if result.problem else 'passed'}")
            if result.problem:
                raise _CheckFailed(result.problem)
    return results
