"""`pipeline preview`."""

from __future__ import annotations

from dataclasses import asdict

from busdev_cli.commands import COMMANDS
from busdev_cli.errors import UsageError
from busdev_cli.invocation import Invocation
from busdev_cli.module import find_module
from busdev_cli.services.definitions import catalog

HELP = """\
Usage: bus-dev pipeline preview TOKEN...

  Print the steps that `bus-dev TOKEN...` would run, one a line, and run none of them.

Example:
  bus-dev pipeline preview plan round
"""


def run(inv: Invocation, args: list[str]) -> None:
    if not args:
        raise UsageError("`pipeline preview` needs a token", "try `bus-dev pipeline preview cycle`")
    commands = [name for name in COMMANDS if " " not in name]
    expansion = catalog(inv, find_module(inv)).expand(args, also_suggest=commands)
    for note in expansion.notes:
        inv.note(note)
    if inv.json:
        inv.out_json([asdict(step) for step in expansion.steps])
    else:
        inv.out("\n".join(step.name for step in expansion.steps))
