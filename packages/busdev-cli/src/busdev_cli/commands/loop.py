"""`loop`."""

from typing import Annotated

import typer

from busdev_cli.commands.parsing import example, invocation, new_app
from busdev_cli.files import read_text
from busdev_cli.module import require_module
from busdev_cli.preflight import prepare, report_passed
from busdev_cli.runner import open_run
from busdev_cli.workflows import loop as workflow
from busdev_cli.workflows.checking import validate_checks

app = new_app()


@app.command(epilog=example("bus-dev loop --max 5 work stage commit"))
def loop(
    ctx: typer.Context,
    tokens: Annotated[list[str], typer.Argument(metavar="TOKEN...", help="The steps of one round.")],
    rounds: Annotated[int, typer.Option("--max", metavar="N", min=1, help="The most rounds.")] = 10,
) -> None:
    """Repeat steps until PLAN.md has no open item and the checks pass.

    It stops with exit 1 at the limit, after two rounds in a row that changed nothing, or when the budget is spent.
    """
    inv = invocation(ctx)
    module = require_module(inv)
    steps = prepare(inv, module, tokens)
    # A round is judged by these two, so none is paid for while they cannot be read or run.
    read_text(module.plan_path)
    validate_checks(inv, module)
    if inv.options.check:
        report_passed(inv, f": {' '.join(step.name for step in steps)}")
        return
    with open_run(inv, module, " ".join(["loop", *tokens])) as run:
        workflow.loop(run, steps, rounds)
