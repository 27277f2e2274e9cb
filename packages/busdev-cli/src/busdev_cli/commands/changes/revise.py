"""`revise`."""

import re
from typing import Annotated

from busdev_cli.invocation import Invocation
from busdev_runner import Stamp, StepResult, Word, command, read_input
from busdev_workflows.commands import answers, ask_about


@command("revise", 'bus-dev revise "Accept a decimal comma too"', "bus-dev revise 12 - < notes.md")
def revise(
    inv: Invocation,
    words: Annotated[list[str], Word("[RUN] TEXT", "What to change; - is standard input.")],
    *,
    stamp: Stamp = None,
) -> StepResult:
    """Have the agent that made a run's work go on with your text."""
    workspace = inv.for_one_result(always=True)
    run = int(words.pop(0)) if re.fullmatch(r"[0-9]{1,18}", words[0]) else None
    text = read_input(inv.host, inv.cwd, "-") if words == ["-"] else " ".join(words)
    result = answers.revise(workspace, text, run, stamp=stamp)
    return result if inv.json else ask_about(workspace, result, inv.report)
