"""`init`. It runs no git, so its steps have no snapshot and no record."""

from typing import Annotated

import typer

from busdev_cli.parsing import example, invocation, new_app
from busdev_prompts import LANGUAGES
from busdev_runner.commands.init import create_module, plan_module

app = new_app()


@app.command(epilog=example("bus-dev init", "bus-dev init widgets --lang python spec plan work"))
def init(
    ctx: typer.Context,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[DIR] [TOKEN]...", help="The folder, then any steps.")
    ] = None,
    lang: Annotated[str, typer.Option(metavar="LANG", help=f"One of {', '.join(LANGUAGES)}.")] = "go",
) -> None:
    """Create AGENTS.md and a Makefile in DIR (default: here), where they are missing. No git command is run.

    Steps may follow: plan, spec, work, e2e, and pipelines of only those.
    """
    inv = invocation(ctx)
    new = plan_module(inv.find_workspace(run_git=False), words or [], lang, only_check=inv.flags.check)
    if inv.flags.check:
        inv.report_passed(f": {' '.join(['init', *(step.name for step in new.steps)])}")
    else:
        create_module(new, as_json=inv.json)
