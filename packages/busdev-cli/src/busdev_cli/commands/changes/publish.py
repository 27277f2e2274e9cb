"""`publish`."""

from typing import Annotated

import typer

from busdev_cli.parsing import example, new_app, workspace_of
from busdev_runner.result import StepResult
from busdev_workflows.landing import publishing

app = new_app()


@app.command(epilog=example("bus-dev publish 12"))
def publish(
    ctx: typer.Context,
    run: Annotated[
        int | None, typer.Argument(metavar="[RUN]", min=1, max=2**62, help="Default: the only one that waits.")
    ] = None,
) -> StepResult:
    """Run the script action that the `publish` setting names again, for a delivered branch."""
    return publishing.publish(workspace_of(ctx), run)
