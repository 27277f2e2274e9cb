"""`show`."""

from typing import Annotated

from busdev_cli.invocation import Invocation
from busdev_runner import StepResult, command, run_number
from busdev_workflows import inspecting


@command("show", "bus-dev show", "bus-dev show 12 --json")
def show(inv: Invocation, run: Annotated[int | None, run_number("Default: the latest change.")] = None) -> StepResult:
    """Show where a change stands: its summary, evidence, review and cost, and its history."""
    return inspecting.show(inv.workspace(), run)
