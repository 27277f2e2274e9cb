"""`do`."""

from typing import Annotated

from busdev_cli.invocation import Invocation
from busdev_runner import Attach, FromFile, StepResult, Word, command, run_number, switch
from busdev_runner.agents import read_attachments
from busdev_workflows.commands import ask_about, do as changes
from busdev_workflows.steps import split_ids


@command("do", 'bus-dev do "Add parse_size(), the inverse of naturalsize()"', "bus-dev do --issue 42 --detach")
def do(
    inv: Invocation,
    words: Annotated[list[str] | None, Word("[TEXT]", "What you want; - is standard input.")] = None,
    *,
    from_file: FromFile = None,
    issue: Annotated[str | None, Word("REF", "Ask the `issue` script for the text.")] = None,
    tag: Annotated[list[str] | None, Word("refactor|tests", "Work that needs no failing test.")] = None,
    detach: Annotated[bool, switch("Work in the background.")] = False,
    accept: Annotated[bool, switch("Land it if everything passes.")] = False,
    on: Annotated[int | None, run_number("Build on that run's waiting branch.", "RUN")] = None,
    branch: Annotated[str | None, Word("NAME", "The name of its branch.")] = None,
    with_changes: Annotated[bool, switch("Hand over your uncommitted work as the first commit.")] = False,
    attach: Attach = None,
) -> StepResult:
    """Build, check and review a change in a worktree, and leave it on a branch for you to accept, revise or reject."""
    workspace = inv.for_one_result(always=True)
    text = changes.wanted(workspace, words or [], from_file, issue)
    program = [*inv.own_program(), "@flow", "continue"] if detach else []
    result = changes.do(
        workspace,
        text,
        tags=split_ids(tag),
        accept=accept,
        on=on,
        branch=branch,
        with_changes=with_changes,
        attach=read_attachments(inv.cwd, attach or ()),
        detach=program,
    )
    return result if inv.json else ask_about(workspace, result, inv.report)
