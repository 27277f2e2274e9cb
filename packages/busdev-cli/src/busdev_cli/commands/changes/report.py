"""`report`."""

from typing import Annotated

from busdev_cli.invocation import Invocation
from busdev_driver.reports import as_markdown, as_text, report as gather
from busdev_runner import StepResult, Word, command


@command("report", "bus-dev report --since 24h", "bus-dev each report --format markdown")
def report(
    inv: Invocation,
    *,
    since: Annotated[str, Word("TIME", "A span like 12h, or a time of day.")] = "12h",
) -> StepResult:
    """Show what landed or waits on a branch, what needs you, what failed and why, and what it cost."""
    data = gather(inv.workspace(), since)
    return StepResult(text=(as_markdown if inv.flags.format == "markdown" else as_text)(data), data=data)
