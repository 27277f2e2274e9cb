"""`accept`."""

from typing import Annotated

import typer

from busdev_cli.commands.answer_input import RunId, Stamp, answering_workspace
from busdev_cli.commands.flow_input import caller_of
from busdev_cli.parsing import example, invocation, new_app
from busdev_runner.result import StepResult
from busdev_workflows import answers

app = new_app()


@app.command(epilog=example("bus-dev accept", 'bus-dev accept 12 --reason "The finding is about old code"'))
def accept(
    ctx: typer.Context,
    run: RunId = None,
    reason: Annotated[
        str | None, typer.Option("--reason", metavar="TEXT", help="Overrule a failed review, or a PARTIAL verdict.")
    ] = None,
    stamp: Stamp = None,
) -> StepResult:
    """Land a delivered branch once the checks pass on it, or say yes at a gate."""
    return answers.accept(answering_workspace(invocation(ctx)), run, reason=reason, caller=caller_of(ctx), stamp=stamp)
