"""`status`."""

import typer

from busdev_cli.commands.parsing import example, invocation, new_app
from busdev_cli.module import require_module
from busdev_cli.services.tasks import open_store
from busdev_cli.settings.project import read_project
from busdev_cli.state.ledger import Ledger
from busdev_cli.views.status import print_status

app = new_app()


@app.command(epilog=example("bus-dev status"))
def status(ctx: typer.Context) -> None:
    """Show features by phase, ready tasks, what waits for you, the last runs and today's spend."""
    inv = invocation(ctx)
    module = require_module(inv)
    settings, ledger = read_project(module.root), Ledger.of(module.repo)
    project = open_store(inv, module, settings).project()
    held: list[str] = []
    if ledger.facts("failures") or ledger.facts("dispatch"):
        from busdev_cli.workflows.drive.boards import site_of
        from busdev_cli.workflows.drive.dispatches import Memory

        memory = Memory(module, ledger, site_of(inv, module, settings, project).digests())
        fates = memory.fates()
        held = list(dict.fromkeys([*memory.parked(fates).values(), *memory.kept(fates).values()]))
    print_status(inv, project, ledger, held)
