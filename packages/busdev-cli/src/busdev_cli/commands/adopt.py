"""`adopt`."""

import typer

from busdev_cli.parsing import example, new_app, workspace_of
from busdev_runner import adopt as adopting
from busdev_runner.result import StepResult

app = new_app()


@app.command(epilog=example("bus-dev adopt && bus-dev check"))
def adopt(ctx: typer.Context) -> StepResult:
    """Write `test` and `lint` script actions for the project's own tools: make, pytest, npm, cargo or go.

    Each is shown as it is written. A name that is already defined is left alone.
    """
    return adopting.adopt(workspace_of(ctx))
