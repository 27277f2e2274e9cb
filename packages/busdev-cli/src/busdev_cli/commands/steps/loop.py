"""`loop`."""

from typing import Annotated

from busdev_cli.invocation import Invocation
from busdev_runner import Word, command, read_text
from busdev_runner.checks import validate_checks
from busdev_runner.commands import loop as workflow, prepare


@command("loop", "bus-dev loop --max 5 work stage commit")
def loop(
    inv: Invocation,
    tokens: Annotated[list[str], Word("TOKEN...", "The steps of one round.")],
    *,
    rounds: Annotated[int, Word("N", "The most rounds.", flags=("--max",), least=1)] = 10,
) -> None:
    """Repeat steps until PLAN.md has no open item and the checks pass.

    It stops with exit 1 at the limit, after two rounds in a row that changed nothing, or when the budget is spent.
    """
    workspace = inv.workspace()
    steps = prepare(workspace, tokens, only_check=inv.flags.check)
    # A round is judged by these two, so none is paid for while they cannot be read or run.
    read_text(workspace.plan_path)
    validate_checks(workspace)
    if inv.flags.check:
        inv.report_passed(f": {' '.join(step.name for step in steps)}")
        return
    with workspace.run(" ".join(["loop", *tokens])) as run:
        workflow.loop(run, steps, rounds)
