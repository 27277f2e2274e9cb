"""`status`."""

from busdev_cli.invocation import Invocation
from busdev_cli.views.status import print_status
from busdev_driver import has_worked
from busdev_runner import command
from busdev_runner.ledger import Ledger
from busdev_runner.tasks import open_store
from busdev_workflows.changes import inbox, inbox_data, refresh
from busdev_workflows.tasks import view_of_project


@command("status", "bus-dev status")
def status(inv: Invocation) -> None:
    """Show what is running and what waits for you; then features, ready tasks, the last runs and today's spend."""
    workspace = inv.workspace()
    refresh(workspace)
    ledger, project = Ledger.of(workspace.repo), open_store(workspace).project()
    held: list[str] = []
    stops: list[str] = []
    if has_worked(ledger):
        from busdev_driver.reports import obstacles_of

        held, stops = obstacles_of(workspace, project)
    entries = [inbox_data(workspace, view) for view in inbox(workspace)]
    print_status(inv, view_of_project(workspace, project), ledger, held, stops, entries)
