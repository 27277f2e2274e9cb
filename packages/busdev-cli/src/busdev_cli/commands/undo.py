"""`undo`."""

from dataclasses import asdict
from typing import Annotated

import typer

from busdev_cli.commands.parsing import example, invocation, new_app
from busdev_cli.errors import Failure
from busdev_cli.module import require_module
from busdev_cli.runner import open_run, open_step
from busdev_cli.services import undo as service
from busdev_cli.state.ledger import Ledger
from busdev_cli.text import listed

app = new_app()


@app.command(epilog=example("bus-dev undo", "bus-dev undo 12 --force"))
def undo(
    ctx: typer.Context,
    run_id: Annotated[
        int | None, typer.Argument(metavar="[ID]", min=1, max=2**62, help="Default: the latest that changed a file.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Also files edited since, and those of a killed run.")] = False,
) -> None:
    """Return the files that a run's agent steps changed to how they were. Commits stay. Undo can be undone."""
    inv = invocation(ctx)
    module = require_module(inv)
    named = Ledger.of(module.repo).run(run_id) if run_id else None
    title = f"undo {run_id or ''}".strip()
    with open_run(inv, module, title, settings=False) as run, open_step(run, "undo") as step:
        target = named or service.last_changing_run(run.ledger, module)
        inv.note(f"undo: run {target.id} ({target.command})")
        result = service.undo(step.record, target, force=force)
        if inv.json:
            inv.out_json({"run": target.id, **asdict(result)})
        else:
            removed = set(result.removed)
            lines = [f"{'removed' if path in removed else 'restored'} {listed([path])}" for path in result.restored]
            inv.out("\n".join(lines or [f"nothing of run {target.id} was restored"]))
        if result.lost:
            message = f"over 50 MB, or with other files in their place, so not restored: {listed(result.lost)}"
            if not result.edited:
                raise Failure(message, f"if files are in the way, move them and run `bus-dev undo {target.id}`")
            inv.warn(message)
        if result.edited:
            message = f"edited since run {target.id}, so left alone: {listed(result.edited, 100)}"
            raise Failure(message, f"`bus-dev undo {target.id} --force` overwrites them, and can be undone too")
