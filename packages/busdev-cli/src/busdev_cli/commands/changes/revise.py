"""`revise`."""

import re
from typing import Annotated

import typer

from busdev_cli.commands.changes.answer_input import Stamp, answering_workspace
from busdev_cli.commands.tasks.flow_input import caller_of
from busdev_cli.parsing import example, invocation, new_app
from busdev_runner.files import read_input
from busdev_runner.result import StepResult
from busdev_workflows.commands import answers
from busdev_workflows.commands.asking import ask_about

app = new_app()


@app.command(epilog=example('bus-dev revise "Accept a decimal comma too"', "bus-dev revise 12 - < notes.md"))
def revise(
    ctx: typer.Context,
    words: Annotated[list[str], typer.Argument(metavar="[RUN] TEXT", help="What to change; - is standard input.")],
    stamp: Stamp = None,
) -> StepResult:
    """Have the agent that made a run's work go on with your text."""
    inv = invocation(ctx)
    workspace, caller = answering_workspace(inv), caller_of(ctx)
    run = int(words.pop(0)) if re.fullmatch(r"[0-9]{1,18}", words[0]) else None
    text = read_input(inv.host, inv.cwd, "-") if words == ["-"] else " ".join(words)
    result = answers.revise(workspace, text, run, caller=caller, stamp=stamp)
    return result if inv.json else ask_about(workspace, result, inv.report, caller)
