"""`status`."""

from busdev_cli.invocation import Invocation
from busdev_cli.views.status import print_status
from busdev_runner import command
from busdev_workflows.changes import refresh


@command("status", "bus-dev status")
def status(inv: Invocation) -> None:
    """Show what is running and what waits for you; then features, ready tasks, the last runs and today's spend."""
    workspace = inv.workspace()
    refresh(workspace)
    print_status(inv, workspace)
