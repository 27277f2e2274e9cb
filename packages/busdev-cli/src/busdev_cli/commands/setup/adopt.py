"""`adopt`."""

from typing import Annotated

import typer

from busdev_cli.parsing import example, new_app, workspace_of
from busdev_runner.commands import adopt as adopting
from busdev_runner.result import StepResult

app = new_app()


@app.command(epilog=example("bus-dev adopt && bus-dev check", "bus-dev adopt --forge github"))
def adopt(
    ctx: typer.Context,
    forge: Annotated[
        str | None, typer.Option("--forge", metavar="github|gitlab", help="Also write `issue` and `open-pr`.")
    ] = None,
) -> StepResult:
    """Write `test` and `lint` script actions for the project's own tools: make, pytest, npm, cargo or go.

    Each is shown as it is written. A name that is already defined is left alone.
    """
    return adopting.adopt(workspace_of(ctx), forge=forge)
