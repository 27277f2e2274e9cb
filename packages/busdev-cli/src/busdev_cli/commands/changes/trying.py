"""`try`."""

from typing import Annotated

from busdev_cli.invocation import Invocation
from busdev_runner import LARGEST_ID, StepResult, UsageError, Word, command
from busdev_workflows import inspecting


@command("try", "bus-dev try", "bus-dev try 12 serve")
def try_(
    inv: Invocation,
    run: Annotated[str | None, Word("[RUN]", "Default: the latest that waits.")] = None,
    token: Annotated[str | None, Word("[TOKEN]", "A script action, which runs without a sandbox.")] = None,
) -> StepResult | None:
    """Print the path of a prepared checkout of a change's branch, or run a script action there."""
    number = None
    if run is not None and run.isdecimal() and len(run) < len(str(LARGEST_ID)):
        number = int(run)
    elif token is None:
        token = run
    else:
        raise UsageError(f'"{run}" is not the number of a run', "give the run first, and then one script action")
    if token is not None:
        inspecting.try_script(inv.workspace(), token, number)
        return None
    path = inspecting.try_checkout(inv.workspace(), number)
    return StepResult(text=str(path), data={"path": str(path)})
