"""`report`."""

from typing import Annotated

from busdev_cli.invocation import Invocation
from busdev_driver import reporting
from busdev_driver.report_text import as_markdown, as_text
from busdev_runner.declaration import Word, command
from busdev_runner.result import StepResult


@command("report", "bus-dev report --since 24h", "bus-dev each report --format markdown")
def report(
    inv: Invocation,
    *,
    since: Annotated[str, Word("TIME", "A span like 12h, or a time of day.")] = "12h",
) -> StepResult:
    """Show what landed or waits on a branch, what needs you, what failed and why, and what it cost."""
    data = reporting.report(inv.workspace(), since)
    return StepResult(text=(as_markdown if inv.flags.format == "markdown" else as_text)(data), data=data)
