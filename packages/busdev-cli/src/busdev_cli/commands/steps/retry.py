"""`retry`."""

from typing import Annotated

from busdev_cli.invocation import Invocation
from busdev_runner import UsageError, Word, command
from busdev_runner.commands import COMMIT, prepare, retry as workflow


@command("retry", "bus-dev retry -f fix-tests --attempts 2 test", "bus-dev retry -f work,e2e lint test")
def retry(
    inv: Invocation,
    tokens: Annotated[list[str], Word("TOKEN...", "The steps of one attempt.")],
    *,
    on_fail: Annotated[list[str], Word("TOKEN[,TOKEN...]", "What runs before each retry.", flags=("--on-fail", "-f"))],
    retries: Annotated[
        int, Word("N", "How many retries follow the first attempt.", flags=("--attempts",), least=0)
    ] = 1,
) -> None:
    """Run steps. If one fails, run the fallback, wait (1s, 2s, 4s ...) and run them all again.

    A fallback's agent is told what failed; a fallback script finds the log in $BUS_DEV_FAILURE_LOG.
    """
    names = [name.strip() for value in on_fail for name in value.split(",")]
    if not all(names):
        raise UsageError(f'--on-fail "{",".join(on_fail)}" has an empty token', "write it as --on-fail fix,format")
    workspace = inv.workspace()
    # A fallback that cannot run must be valid, but needs no agent.
    no_message = workspace.with_options(message=None)
    fallback = prepare(no_message, names, only_check=inv.flags.check or not retries)
    steps = prepare(no_message if COMMIT in fallback else workspace, tokens, only_check=inv.flags.check)
    if inv.flags.check:
        shown = [" ".join(step.name for step in sequence) for sequence in (steps, fallback)]
        inv.report_passed(f": {shown[0]}; on failure: {shown[1]}")
        return
    with workspace.run(" ".join(["retry", "-f", ",".join(names), *tokens])) as run:
        workflow.retry(run, steps, fallback, retries)
