"""`drive`."""

import time
from typing import TYPE_CHECKING, Annotated

import typer

from busdev_cli.commands.parsing import example, invocation, new_app
from busdev_cli.errors import Failure, exit_code
from busdev_cli.module import require_module
from busdev_cli.services.marks import started_by_bus_dev
from busdev_cli.workflows.drive.tick import tick

if TYPE_CHECKING:
    from busdev_cli.workflows.flows.library import Cli

app = new_app(subcommand_metavar="")


def _cli(ctx: typer.Context) -> "Cli":
    from busdev_cli.commands.flow_input import cli_of

    return cli_of(ctx)


@app.callback(invoke_without_command=True, epilog=example("bus-dev drive --dry-run"))
def drive(
    ctx: typer.Context,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the decision, and dispatch nothing.")] = False,
) -> int | None:
    """One tick: find the most important next step, start it in the background, and print one line of JSON."""
    if ctx.invoked_subcommand:
        return None
    inv, started = invocation(ctx), time.monotonic()
    try:
        if started_by_bus_dev(inv.env) and not dry_run:
            raise Failure("an agent that bus-dev started may not start other agents", "use --dry-run to look")
        data = tick(inv, require_module(inv), lambda: _cli(ctx), dry_run=dry_run)
    except Exception as error:
        inv.out_json({"ok": False, "error": str(error) or type(error).__name__})
        if exit_code(error) is None:
            raise
        inv.error(error)
        return 1
    inv.out_json({"ok": True, "data": data, "duration_ms": round((time.monotonic() - started) * 1000)})
    return 0


@app.command(hidden=True, epilog=example("bus-dev drive work 12"))
def work(ctx: typer.Context, run: Annotated[int, typer.Argument(min=1, max=2**62)]) -> int:
    """The detached process of a dispatched run. A tick starts it."""
    from busdev_cli.workflows.drive import worker

    inv = invocation(ctx)
    return worker.work(inv, require_module(inv), run, _cli(ctx))
