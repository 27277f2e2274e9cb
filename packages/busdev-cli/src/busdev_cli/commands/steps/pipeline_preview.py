"""`pipeline preview`."""

from __future__ import annotations

from dataclasses import asdict

from busdev_cli.command_table import command_names
from busdev_cli.invocation import Invocation
from busdev_runner.errors import UsageError
from busdev_runner.project.definitions import catalog

HELP = """\
Usage: bus-dev pipeline preview TOKEN...

  Print the steps that `bus-dev TOKEN...` would run, one a line, and run none of them.

Example:
  bus-dev pipeline preview plan round
"""


def run(inv: Invocation, args: list[str]) -> None:
    if not args:
        raise UsageError("`pipeline preview` needs a token", "try `bus-dev pipeline preview cycle`")

    expansion = catalog(inv.find_workspace(run_git=False)).expand(args, also_suggest=command_names())
    for note in expansion.notes:
        inv.note(note)
    if inv.json:
        inv.out_json([asdict(step) for step in expansion.steps])
    else:
        inv.out("\n".join(step.name for step in expansion.steps))
