"""`context`."""

from __future__ import annotations

from busdev_cli.invocation import Invocation
from busdev_runner.errors import UsageError
from busdev_runner.project.definitions import variables

HELP = """\
Usage: bus-dev context

  Print each variable as KEY=VALUE, sorted by key. A prompt action uses one as {{KEY}}, and a script action
  finds them all in its environment.

Example:
  bus-dev context | grep ^MODULE_
"""


def run(inv: Invocation, args: list[str]) -> None:
    if args:
        hint = "`bus-dev context --help` shows how to use it"
        raise UsageError(f'`context` takes no argument, and got "{args[0]}"', hint)
    values = variables(inv.workspace())
    if inv.json:
        inv.out_json(values)
    else:
        inv.out("\n".join(f"{key}={value}" for key, value in values.items()))
