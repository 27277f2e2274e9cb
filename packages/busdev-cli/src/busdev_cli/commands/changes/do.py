"""`do`."""

from typing import Annotated

import typer

from busdev_cli.commands.changes.answer_input import answering_workspace
from busdev_cli.commands.tasks.flow_input import caller_of
from busdev_cli.commands.tasks.task_input import FromFile
from busdev_cli.parsing import example, invocation, new_app
from busdev_runner.result import StepResult
from busdev_workflows.commands import do as changes
from busdev_workflows.commands.asking import ask_about
from busdev_workflows.steps.editing import split_ids

app = new_app()


@app.command(
    epilog=example('bus-dev do "Add parse_size(), the inverse of naturalsize()"', "bus-dev do --issue 42 --detach")
)
def do(
    ctx: typer.Context,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[TEXT]", help="What you want; - is standard input.")
    ] = None,
    from_file: FromFile = None,
    issue: Annotated[
        str | None, typer.Option("--issue", metavar="REF", help="Ask the `issue` script for the text.")
    ] = None,
    tag: Annotated[
        list[str] | None, typer.Option("--tag", metavar="refactor|tests", help="Work that needs no failing test.")
    ] = None,
    detach: Annotated[bool, typer.Option("--detach", help="Work in the background.")] = False,
    accept: Annotated[bool, typer.Option("--accept", help="Land it if everything passes.")] = False,
    on: Annotated[
        int | None, typer.Option("--on", metavar="RUN", min=1, max=2**62, help="Build on that run's waiting branch.")
    ] = None,
    branch: Annotated[str | None, typer.Option("--branch", metavar="NAME", help="The name of its branch.")] = None,
) -> StepResult:
    """Build, check and review a change in a worktree, and leave it on a branch for you to accept, revise or reject."""
    inv = invocation(ctx)
    workspace, caller = answering_workspace(inv), caller_of(ctx)
    text = changes.wanted(workspace, words or [], from_file, issue)
    program = [*inv.own_program(), "@flow", "continue"] if detach else []
    result = changes.do(
        workspace, text, tags=split_ids(tag), accept=accept, on=on, branch=branch, detach=program, caller=caller
    )
    return result if inv.json else ask_about(workspace, result, inv.report, caller)
