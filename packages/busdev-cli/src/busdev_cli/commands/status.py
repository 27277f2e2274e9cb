"""`status`."""

import typer

from busdev_cli.parsing import example, invocation, new_app
from busdev_cli.views.status import print_status
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.task_store import open_store

app = new_app()


@app.command(epilog=example("bus-dev status"))
def status(ctx: typer.Context) -> None:
    """Show features by phase, ready tasks, what waits for you, the last runs and today's spend."""
    inv = invocation(ctx)
    workspace = inv.workspace()
    ledger, project = Ledger.of(workspace.repo), open_store(workspace).project()
    held: list[str] = []
    if ledger.facts("failures") or ledger.facts("dispatch"):
        from busdev_driver.boards import site_of
        from busdev_driver.dispatches import Memory

        memory = Memory(workspace, ledger, site_of(workspace, project).digests())
        fates = memory.fates()
        held = list(dict.fromkeys([*memory.parked(fates).values(), *memory.kept(fates).values()]))
    print_status(inv, project, ledger, held)
