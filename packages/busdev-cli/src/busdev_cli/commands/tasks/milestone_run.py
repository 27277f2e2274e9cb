"""`milestone run`."""

from typing import Annotated

import typer

from busdev_cli.commands.tasks import flow_input as given
from busdev_cli.parsing import example, invocation, new_app, workspace_of
from busdev_driver.advancing import start_wave
from busdev_runner.result import StepResult

app = new_app()


@app.command(epilog=example("bus-dev milestone run v1"))
def run(ctx: typer.Context, milestone: Annotated[str, typer.Argument(metavar="SLUG")]) -> StepResult:
    """Make a milestone's ready features active, and commit. `feature advance` or `drive` then builds them."""
    return start_wave(workspace_of(ctx), milestone, caller=given.caller_of(ctx), as_json=invocation(ctx).json)
