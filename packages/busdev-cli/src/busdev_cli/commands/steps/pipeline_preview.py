"""`pipeline preview`."""

from dataclasses import asdict
from typing import Annotated

from busdev_cli.command_table import command_names
from busdev_cli.invocation import Invocation
from busdev_runner import StepResult, UsageError, Word, command
from busdev_runner.project import catalog


@command("pipeline preview", "bus-dev pipeline preview plan round")
def preview(inv: Invocation, *args: Annotated[str, Word("TOKEN...")]) -> StepResult:
    """Print the steps that `bus-dev TOKEN...` would run, one a line, and run none of them."""
    if not args:
        raise UsageError("`pipeline preview` needs a token", "try `bus-dev pipeline preview cycle`")

    expansion = catalog(inv.find_workspace(run_git=False)).expand(args, also_suggest=command_names())
    for note in expansion.notes:
        inv.note(note)
    steps = expansion.steps
    return StepResult(text="\n".join(step.name for step in steps), data=[asdict(step) for step in steps])
