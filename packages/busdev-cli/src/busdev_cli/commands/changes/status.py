"""`status`."""

from busdev_cli.invocation import Invocation
from busdev_cli.views.status import print_status
from busdev_driver.dispatches import has_worked
from busdev_runner.declaration import command
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.tasks.store import open_store
from busdev_workflows.changes.observe import refresh
from busdev_workflows.changes.outcome import inbox_data
from busdev_workflows.changes.view import inbox
from busdev_workflows.tasks.feature_branches import view_of_project


@command("status", "bus-dev status")
def status(inv: Invocation) -> None:
    """Show what is running and what waits for you; then features, ready tasks, the last runs and today's spend."""
    workspace = inv.workspace()
    refresh(workspace)
    ledger, project = Ledger.of(workspace.repo), open_store(workspace).project()
    held: list[str] = []
    stops: list[str] = []
    if has_worked(ledger):
        from busdev_driver.obstacles import obstacles

        held, stops = obstacles(workspace, project)
    entries = [inbox_data(workspace, view) for view in inbox(workspace)]
    print_status(inv, view_of_project(workspace, project), ledger, held, stops, entries)
