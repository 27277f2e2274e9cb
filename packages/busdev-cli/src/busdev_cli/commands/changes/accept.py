"""`accept`."""

from typing import Annotated

import typer

from busdev_cli.commands.changes.answer_input import Stamp, answering_workspace
from busdev_cli.commands.tasks.flow_input import caller_of
from busdev_cli.parsing import example, invocation, new_app
from busdev_runner.errors import UsageError
from busdev_runner.result import StepResult
from busdev_workflows.commands import answers

app = new_app()


@app.command(epilog=example("bus-dev accept", 'bus-dev accept 12 --reason "The finding is about old code"'))
def accept(
    ctx: typer.Context,
    runs: Annotated[
        list[int] | None, typer.Argument(metavar="[RUN]...", min=1, max=2**62, help="Default: the only one that fits.")
    ] = None,
    every: Annotated[bool, typer.Option("--all", help="Land every branch that waits.")] = False,
    onto: Annotated[
        str | None, typer.Option("--onto", metavar="BRANCH", help="Land it there, not on its base.")
    ] = None,
    reason: Annotated[
        str | None, typer.Option("--reason", metavar="TEXT", help="Overrule a failed review, or a PARTIAL verdict.")
    ] = None,
    stamp: Stamp = None,
) -> StepResult:
    """Land a delivered branch once the checks pass on it, or say yes at a gate."""
    workspace = answering_workspace(invocation(ctx))
    if not every and len(runs or ()) < 2:
        run = runs[0] if runs else None
        return answers.accept(workspace, run, reason=reason, stamp=stamp, onto=onto, caller=caller_of(ctx))
    if (every and runs) or (reason, stamp, onto) != (None, None, None):
        raise UsageError(
            "--all takes no run, and --reason, --stamp and --onto are for one run", "accept that run alone"
        )
    return answers.accept_several(workspace, runs or None, caller=caller_of(ctx))
