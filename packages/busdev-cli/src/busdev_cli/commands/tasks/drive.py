"""`drive`."""

import time
from dataclasses import replace
from typing import Annotated

from busdev_cli.invocation import Invocation
from busdev_driver import tick
from busdev_runner import StepResult, UsageError, Word, command, run_number, switch

Until = Annotated[str | None, Word("idle|07:00|8h", "Go on, tick after tick.", flags=("--until",))]
Jobs = Annotated[int, Word("N", "With --until, runs side by side.", flags=("-j", "--jobs"), least=1, most=64)]


def night_options(inv: Invocation, until: str | None, jobs: int) -> list[str]:
    """The two options as a command line has them, if they make sense."""
    if until is None:
        if jobs > 1:
            raise UsageError("-j needs --until, since one tick starts one run", "add --until idle")
        return []
    from busdev_driver import end_of

    end_of(until, inv.now())
    return [f"--until={until}", *[f"--jobs={jobs}"] * (jobs > 1)]


@command("drive", "bus-dev drive --dry-run", "bus-dev drive --until 07:00 -j 2")
def drive(
    inv: Invocation,
    *,
    dry_run: Annotated[bool, switch("Print the decision, and dispatch nothing.")] = False,
    until: Until = None,
    jobs: Jobs = 1,
) -> StepResult | None:
    """One tick: find the most important next step, start it in the background, and print one line of JSON."""
    started = time.monotonic()
    if night_options(inv, until, jobs) and dry_run:
        raise UsageError("--dry-run shows one tick, so it takes no --until", "leave one of them out")

    def print_tick(data: dict[str, object], seconds: float) -> None:
        inv.out_json({"ok": True, "data": data, "duration_ms": round(seconds * 1000)})

    worker = [*inv.own_program(), "@drive", "work"]
    try:
        if until is None:
            data = tick(inv.workspace(), worker, dry_run=dry_run)
            print_tick(data, time.monotonic() - started)
        else:
            from busdev_driver import drive_until

            drive_until(inv.workspace(), worker, until, jobs=jobs, on_tick=print_tick)
    except Exception as error:
        inv.out_json({"ok": False, "error": str(error) or type(error).__name__})
        return StepResult.of_error(error) if until and inv.cancel() else replace(StepResult.of_error(error), code=1)
    return None


@command("drive work", "bus-dev drive work 12", hidden=True)
def work(inv: Invocation, run: Annotated[int, run_number("The run that a tick has recorded.", "RUN")]) -> StepResult:
    """The detached process of a dispatched run. A tick starts it."""
    from busdev_driver import carry_out_dispatch

    return carry_out_dispatch(inv.workspace(), run)
