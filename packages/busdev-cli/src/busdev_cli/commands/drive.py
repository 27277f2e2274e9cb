"""`drive`."""

import time
from dataclasses import replace
from typing import Annotated

import typer

from busdev_cli.commands.flow_input import caller_of
from busdev_cli.invocation import Invocation
from busdev_cli.parsing import example, invocation, new_app, workspace_of
from busdev_driver.ticks import tick
from busdev_runner.result import StepResult

app = new_app(subcommand_metavar="")


def own_program(inv: Invocation) -> list[str]:
    return inv.own_program()


@app.callback(invoke_without_command=True, epilog=example("bus-dev drive --dry-run"))
def drive(
    ctx: typer.Context,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the decision, and dispatch nothing.")] = False,
) -> StepResult | None:
    """One tick: find the most important next step, start it in the background, and print one line of JSON."""
    if ctx.invoked_subcommand:
        return None
    inv, started = invocation(ctx), time.monotonic()
    try:
        data = tick(inv.workspace(), [*own_program(inv), "@drive", "work"], dry_run=dry_run, caller=caller_of(ctx))
    except Exception as error:
        inv.out_json({"ok": False, "error": str(error) or type(error).__name__})
        return replace(StepResult.of_error(error), code=1)
    inv.out_json({"ok": True, "data": data, "duration_ms": round((time.monotonic() - started) * 1000)})
    return None


@app.command(hidden=True, epilog=example("bus-dev drive work 12"))
def work(ctx: typer.Context, run: Annotated[int, typer.Argument(min=1, max=2**62)]) -> StepResult:
    """The detached process of a dispatched run. A tick starts it."""
    from busdev_driver.worker import carry_out_dispatch

    return carry_out_dispatch(workspace_of(ctx), run, caller=caller_of(ctx))
