"""`revise`."""

import re
from typing import Annotated

from busdev_cli.invocation import Invocation
from busdev_runner import Attach, Stamp, StepResult, Word, command, read_input, switch
from busdev_runner.agents import read_attachments
from busdev_workflows.commands import answers, ask_about, feedback_revision


@command("revise", 'bus-dev revise "Accept a decimal comma too"', "bus-dev revise 12 - < notes.md")
def revise(
    inv: Invocation,
    words: Annotated[list[str] | None, Word("[RUN] [TEXT]", "What to change; - is standard input.")] = None,
    *,
    feedback: Annotated[bool, switch("Act on the pull request's comments and failed CI.")] = False,
    stamp: Stamp = None,
    attach: Attach = None,
) -> StepResult:
    """Have the agent that made a run's work go on with your text."""
    workspace = inv.for_one_result(always=True)
    words = words or []
    run = int(words.pop(0)) if words and re.fullmatch(r"[0-9]{1,18}", words[0]) else None
    text = read_input(inv.host, inv.cwd, "-") if words == ["-"] else " ".join(words)
    attached = read_attachments(inv.cwd, attach or ())
    if feedback:
        run, text = feedback_revision(workspace, run, text)
    result = answers.revise(workspace, text, run, stamp=stamp, attach=attached)
    return result if inv.json else ask_about(workspace, result, inv.report)
