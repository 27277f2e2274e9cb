"""`context`."""

from typing import Annotated

from busdev_cli.invocation import Invocation
from busdev_runner import StepResult, UsageError, Word, command
from busdev_runner.project import variables


@command("context", "bus-dev context | grep ^MODULE_")
def context(inv: Invocation, *args: Annotated[str, Word("")]) -> StepResult:
    """Print each variable as KEY=VALUE, sorted by key. A prompt action uses one as {{KEY}}, and a script action
    finds them all in its environment.
    """
    if args:
        hint = "`bus-dev context --help` shows how to use it"
        raise UsageError(f'`context` takes no argument, and got "{args[0]}"', hint)
    values = variables(inv.workspace())
    return StepResult(text="\n".join(f"{key}={value}" for key, value in values.items()), data=values)
