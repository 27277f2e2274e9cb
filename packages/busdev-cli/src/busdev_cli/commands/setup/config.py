"""`config`."""

from typing import Annotated

from busdev_cli.invocation import Invocation
from busdev_runner import Word, command
from busdev_runner.commands import general_rows, step_rows
from busdev_runner.project import catalog


@command("config", "bus-dev config", "bus-dev --agent codex config work")
def config(inv: Invocation, *args: Annotated[str, Word("[TOKEN...]")]) -> None:
    """Show each effective setting and where it came from: a flag, a variable, a preference key, .bus/dev.yml or the
    default. With a token, show those of each step that it would run. The values of `set env-for` are hidden.
    """
    workspace = inv.find_workspace()

    steps = list(dict.fromkeys(catalog(workspace).expand(args).steps)) if args else [None]
    rows = [(step and step.name, row) for step in steps for row in step_rows(workspace, step)]
    rows += [(None, row) for row in general_rows(workspace)]
    if inv.json:
        inv.out_json([{"step": step, **row._asdict()} for step, row in rows])
        return
    table = [[step or "-", row.setting, _shown(row.value), row.source] for step, row in rows]
    first = 0 if args else 1
    inv.out_table(["STEP", "SETTING", "VALUE", "SOURCE"][first:], [row[first:] for row in table])


def _shown(value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(str, value)) or "-"
    return "-" if value is None else str(value)
