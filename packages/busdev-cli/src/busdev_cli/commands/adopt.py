"""`adopt`."""

from dataclasses import asdict

import typer

from busdev_cli.commands.parsing import example, invocation, new_app
from busdev_cli.errors import Failure
from busdev_cli.module import require_module
from busdev_cli.services.checks import DEFAULT_CHECKS, check_names
from busdev_cli.services.definitions import catalog
from busdev_cli.services.locking import locked
from busdev_cli.settings.project import FILE, read_project
from busdev_prompts import adoptable

app = new_app()


@app.command(epilog=example("bus-dev adopt && bus-dev check"))
def adopt(ctx: typer.Context) -> None:
    """Write `test` and `lint` script actions for the project's own tools: make, pytest, npm, cargo or go.

    Each is shown as it is written. A name that is already defined is left alone.
    """
    inv = invocation(ctx)
    module = require_module(inv)
    project, tokens, found = read_project(module.root), catalog(inv, module), adoptable(module.root)
    with locked(inv, module.repo, "adopt"):
        kept = [name for name in DEFAULT_CHECKS if tokens.defines(name)]
        new = [action for action in found if action.name not in kept]
        if not kept and not new:
            hint = "it knows make, pytest, npm, cargo and go; write your own with `bus-dev script set test < FILE`"
            raise Failure(f"adopt found no test or lint tool in {module.root}", hint)
        for action in new:
            tokens.write(action.name, ".sh", action.text.encode())
    if inv.json:
        inv.out_json({"written": [asdict(action) for action in new], "kept": kept})
    else:
        for action in new:
            inv.out(f"wrote .bus/dev/{action.name}.sh ({action.tool}):\n\n{action.text}")
    checks = check_names(module, project)
    for name in DEFAULT_CHECKS:
        if name in kept:
            inv.note(f"adopt: left {name} alone, since it is already defined")
        if not tokens.defines(name):
            inv.note(f"adopt: found no {name} tool")
        elif name not in checks:
            why = "it is not a script action" if project.checks is None else f"`checks` in {FILE} does not name it"
            inv.warn(f"`bus-dev check` will not run {name}: {why}")
    if new:
        inv.note("adopt: try them with `bus-dev check`, then commit .bus/dev")
