"""`reject`."""

from busdev_cli.invocation import Invocation
from busdev_runner.declaration import RunId, Stamp, command
from busdev_runner.result import StepResult
from busdev_workflows.commands import answers


@command("reject", "bus-dev reject 12")
def reject(inv: Invocation, run: RunId = None, *, stamp: Stamp = None) -> StepResult:
    """Cancel a run and remove its branch, keeping a patch. Work that has landed is reverted by a new commit."""
    return answers.reject(inv.for_one_result(always=True), run, stamp=stamp)
