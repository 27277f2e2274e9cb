"""`report`."""

from typing import Annotated

import typer

from busdev_cli.parsing import example, invocation, new_app
from busdev_driver import reporting
from busdev_driver.report_text import as_markdown, as_text
from busdev_runner.result import StepResult

app = new_app()


@app.command(epilog=example("bus-dev report --since 24h", "bus-dev each report --format markdown"))
def report(
    ctx: typer.Context,
    since: Annotated[str, typer.Option("--since", metavar="TIME", help="A span like 12h, or a time of day.")] = "12h",
) -> StepResult:
    """Show what landed or waits on a branch, what needs you, what failed and why, and what it cost."""
    inv = invocation(ctx)
    data = reporting.report(inv.workspace(), since)
    return StepResult(text=(as_markdown if inv.flags.format == "markdown" else as_text)(data), data=data)
