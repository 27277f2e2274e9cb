"""`check`."""

import typer

from busdev_cli.parsing import example, invocation, new_app
from busdev_runner.checks.as_steps import validate_checks
from busdev_runner.result import StepResult
from busdev_runner.steps import check as step

app = new_app()


@app.command(epilog=example("bus-dev check"))
def check(ctx: typer.Context) -> StepResult | None:
    """Run the script actions under `checks` in .bus/dev.yml; by default `lint` and `test`, where they exist."""
    inv = invocation(ctx)
    if not inv.flags.check:
        return step.run(inv.workspace(), as_json=inv.json)
    validate_checks(inv.workspace())
    inv.report_passed(": every quality check can run")
    return None
