"""`check`."""

from busdev_cli.invocation import Invocation
from busdev_runner import StepResult, command
from busdev_runner.checks import validate_checks
from busdev_runner.steps import check as step


@command("check", "bus-dev check")
def check(inv: Invocation, *, since: step.Since = "", task: step.Task = "") -> StepResult | None:
    """Run the script actions under `checks` in .bus/dev.yml; by default `lint` and `test`, where they exist."""
    if not inv.flags.check:
        return step.run_all(inv.workspace(), since, task, echo=not inv.json)
    validate_checks(inv.workspace())
    inv.report_passed(": every quality check can run")
    return None
