"""What `do` and the answers share."""

from typing import Annotated

import typer

from busdev_cli.invocation import Invocation
from busdev_runner.workspace import Workspace

RunId = Annotated[
    int | None, typer.Argument(metavar="[RUN]", min=1, max=2**62, help="Default: the only one that fits.")
]
Stamp = Annotated[
    str | None,
    typer.Option("--stamp", metavar="STAMP", help="Only if the run still has this stamp of `status --json`."),
]


def answering_workspace(inv: Invocation) -> Workspace:
    """Agents' words are progress here: standard output has the outcome alone."""
    workspace = inv.workspace()
    if inv.flags.quiet:
        return workspace
    return workspace.with_host(workspace.host.with_results_as_progress())
