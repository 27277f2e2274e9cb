"""`retry`."""

from dataclasses import replace
from typing import Annotated

import typer

from busdev_cli.commands.parsing import example, invocation, new_app
from busdev_cli.errors import UsageError
from busdev_cli.module import require_module
from busdev_cli.preflight import COMMIT, prepare, report_passed
from busdev_cli.runner import open_run
from busdev_cli.workflows import retry as workflow

app = new_app()


@app.command(epilog=example("bus-dev retry -f fix-tests --attempts 2 test", "bus-dev retry -f work,e2e lint test"))
def retry(
    ctx: typer.Context,
    tokens: Annotated[list[str], typer.Argument(metavar="TOKEN...", help="The steps of one attempt.")],
    on_fail: Annotated[
        list[str], typer.Option("--on-fail", "-f", metavar="TOKEN[,TOKEN...]", help="What runs before each retry.")
    ],
    retries: Annotated[
        int, typer.Option("--attempts", metavar="N", min=0, help="How many retries follow the first attempt.")
    ] = 1,
) -> None:
    """Run steps. If one fails, run the fallback, wait (1s, 2s, 4s ...) and run them all again.

    A fallback's agent is told what failed; a fallback script finds the log in $BUS_DEV_FAILURE_LOG.
    """
    inv = invocation(ctx)
    names = [name.strip() for value in on_fail for name in value.split(",")]
    if not all(names):
        raise UsageError(f'--on-fail "{",".join(on_fail)}" has an empty token', "write it as --on-fail fix,format")
    module = require_module(inv)
    # A fallback that cannot run must be valid, but needs no agent.
    options = replace(inv.options, message=None)
    fallback = prepare(replace(inv, options=replace(options, check=options.check or not retries)), module, names)
    steps = prepare(replace(inv, options=options) if COMMIT in fallback else inv, module, tokens)
    if inv.options.check:
        shown = [" ".join(step.name for step in sequence) for sequence in (steps, fallback)]
        report_passed(inv, f": {shown[0]}; on failure: {shown[1]}")
        return
    with open_run(inv, module, " ".join(["retry", "-f", ",".join(names), *tokens])) as run:
        workflow.retry(run, steps, fallback, retries)
