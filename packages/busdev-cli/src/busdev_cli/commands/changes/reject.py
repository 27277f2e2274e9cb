"""`reject`."""

from busdev_cli.invocation import Invocation
from busdev_runner import RunId, Stamp, StepResult, command
from busdev_workflows.commands import answers


@command("reject", "bus-dev reject 12")
def reject(inv: Invocation, run: RunId = None, *, stamp: Stamp = None) -> StepResult:
    """Cancel a run and remove its branch, keeping a patch. Work that has landed is reverted by a new commit."""
    return answers.reject(inv.for_one_result(always=True), run, stamp=stamp)
