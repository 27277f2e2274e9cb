"""`accept`."""

from typing import Annotated

from busdev_cli.invocation import Invocation
from busdev_runner import Stamp, StepResult, UsageError, Word, command, run_number, switch
from busdev_workflows.commands import answers


@command("accept", "bus-dev accept", 'bus-dev accept 12 --reason "The finding is about old code"')
def accept(
    inv: Invocation,
    runs: Annotated[list[int] | None, run_number("Default: the only one that fits.", "[RUN]...")] = None,
    *,
    every: Annotated[bool, switch("Land every branch that waits.", "--all")] = False,
    onto: Annotated[str | None, Word("BRANCH", "Land it there, not on its base.")] = None,
    reason: Annotated[str | None, Word("TEXT", "Overrule a failed review, or a PARTIAL verdict.")] = None,
    stamp: Stamp = None,
) -> StepResult:
    """Land a delivered branch once the checks pass on it, or say yes at a gate."""
    workspace = inv.for_one_result(always=True)
    if not every and len(runs or ()) < 2:
        run = runs[0] if runs else None
        return answers.accept(workspace, run, reason=reason, stamp=stamp, onto=onto)
    if (every and runs) or (reason, onto) != (None, None):
        raise UsageError("--all takes no run, and --reason and --onto are for one run", "accept that run alone")
    return answers.accept_several(workspace, runs or None, [] if stamp is None else stamp.split(","))
