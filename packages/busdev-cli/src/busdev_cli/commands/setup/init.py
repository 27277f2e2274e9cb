"""`init`. It runs no git, so its steps have no snapshot and no record."""

from typing import Annotated

from busdev_cli.invocation import Invocation
from busdev_prompts import LANGUAGES
from busdev_runner import Word, command
from busdev_runner.commands import create_module, plan_module


@command("init", "bus-dev init", "bus-dev init widgets --lang python spec plan work")
def init(
    inv: Invocation,
    words: Annotated[list[str] | None, Word("[DIR] [TOKEN]...", "The folder, then any steps.")] = None,
    *,
    lang: Annotated[str, Word("LANG", f"One of {', '.join(LANGUAGES)}.")] = "go",
) -> None:
    """Create AGENTS.md and a Makefile in DIR (default: here), where they are missing. No git command is run.

    Steps may follow: plan, spec, work, e2e, and pipelines of only those.
    """
    new = plan_module(inv.find_workspace(run_git=False), words or [], lang, only_check=inv.flags.check)
    if inv.flags.check:
        inv.report_passed(f": {' '.join(['init', *(step.name for step in new.steps)])}")
    else:
        create_module(new, inv.show)
