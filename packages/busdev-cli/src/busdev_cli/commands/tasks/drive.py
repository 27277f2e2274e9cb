"""`drive`."""

import time
from dataclasses import replace
from typing import Annotated

import typer

from busdev_cli.commands.tasks.flow_input import caller_of
from busdev_cli.invocation import Invocation
from busdev_cli.parsing import example, invocation, new_app, workspace_of
from busdev_driver.ticks import tick
from busdev_runner.errors import UsageError
from busdev_runner.result import StepResult

app = new_app(subcommand_metavar="")

Until = Annotated[str | None, typer.Option("--until", metavar="idle|07:00|8h", help="Go on, tick after tick.")]
Jobs = Annotated[int, typer.Option("-j", "--jobs", min=1, max=64, metavar="N", help="With --until, runs side by side.")]


def night_options(inv: Invocation, until: str | None, jobs: int) -> list[str]:
    """The two options as a command line has them, if they make sense."""
    if until is None:
        if jobs > 1:
            raise UsageError("-j needs --until, since one tick starts one run", "add --until idle")
        return []
    from busdev_driver.moments import end_of

    end_of(until, inv.now())
    return [f"--until={until}", *[f"--jobs={jobs}"] * (jobs > 1)]


@app.callback(
    invoke_without_command=True, epilog=example("bus-dev drive --dry-run", "bus-dev drive --until 07:00 -j 2")
)
def drive(
    ctx: typer.Context,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the decision, and dispatch nothing.")] = False,
    until: Until = None,
    jobs: Jobs = 1,
) -> StepResult | None:
    """One tick: find the most important next step, start it in the background, and print one line of JSON."""
    inv, started = invocation(ctx), time.monotonic()
    if night_options(inv, until, jobs) and (dry_run or ctx.invoked_subcommand):
        if ctx.invoked_subcommand:
            raise UsageError("--until is in the wrong place", f"put it after `{ctx.invoked_subcommand}`")
        raise UsageError("--dry-run shows one tick, so it takes no --until", "leave one of them out")
    if ctx.invoked_subcommand:
        return None

    def print_tick(data: dict[str, object], seconds: float) -> None:
        inv.out_json({"ok": True, "data": data, "duration_ms": round(seconds * 1000)})

    worker = [*inv.own_program(), "@drive", "work"]
    try:
        if until is None:
            data = tick(inv.workspace(), worker, dry_run=dry_run, caller=caller_of(ctx))
            print_tick(data, time.monotonic() - started)
        else:
            from busdev_driver.night import drive_until

            drive_until(inv.workspace(), worker, until, jobs=jobs, on_tick=print_tick, caller=caller_of(ctx))
    except Exception as error:
        inv.out_json({"ok": False, "error": str(error) or type(error).__name__})
        return StepResult.of_error(error) if until and inv.cancel() else replace(StepResult.of_error(error), code=1)
    return None


@app.command(hidden=True, epilog=example("bus-dev drive work 12"))
def work(ctx: typer.Context, run: Annotated[int, typer.Argument(min=1, max=2**62)]) -> StepResult:
    """The detached process of a dispatched run. A tick starts it."""
    from busdev_driver.worker import carry_out_dispatch

    return carry_out_dispatch(workspace_of(ctx), run, caller=caller_of(ctx))
