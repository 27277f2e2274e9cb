"""`diff`."""

from dataclasses import replace
from typing import Annotated

from busdev_cli.invocation import Invocation
from busdev_runner import Output, StepResult, command, plain, run_number
from busdev_workflows import inspecting


@command("diff", "bus-dev diff", "bus-dev diff 12 | git apply --stat")
def diff(
    inv: Invocation, run: Annotated[int | None, run_number("Default: the latest that waits.")] = None
) -> StepResult:
    """Print the patch that `accept` would land or, for a change that has landed, the one that did."""
    result = inspecting.diff(inv.workspace(), run)
    if not inv.json:
        # A pipe gets the exact bytes, which a result's text does not keep.
        inv.emit(Output(plain(result.text) if "stdout" in inv.terminals else result.text))
    return replace(result, text="")
