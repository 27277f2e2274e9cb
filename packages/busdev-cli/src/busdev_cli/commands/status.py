"""`status`."""

import typer

from busdev_cli.commands.parsing import example, invocation, new_app
from busdev_cli.module import require_module
from busdev_cli.services.tasks import open_store
from busdev_cli.state.ledger import Ledger
from busdev_cli.views.status import print_status

app = new_app()


@app.command(epilog=example("bus-dev status"))
def status(ctx: typer.Context) -> None:
    """Show features by phase, ready tasks, paused flows, the last runs and today's spend."""
    inv = invocation(ctx)
    module = require_module(inv)
    print_status(inv, open_store(inv, module).project(), Ledger.of(module.repo))
