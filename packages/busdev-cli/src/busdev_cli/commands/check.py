"""`check`."""

from dataclasses import asdict

import typer

from busdev_cli.commands.parsing import example, invocation, new_app
from busdev_cli.errors import Failure
from busdev_cli.module import require_module
from busdev_cli.preflight import report_passed
from busdev_cli.runner import open_run
from busdev_cli.text import listed
from busdev_cli.workflows.checking import run_checks, validate_checks

app = new_app()


@app.command(epilog=example("bus-dev check"))
def check(ctx: typer.Context) -> None:
    """Run the script actions under `checks` in .bus/dev.yml; by default `lint` and `test`, where they exist."""
    inv = invocation(ctx)
    module = require_module(inv)
    if inv.options.check:
        validate_checks(inv, module)
        report_passed(inv, ": every quality check can run")
        return
    with open_run(inv, module, "check") as run:
        results = run_checks(run, echo=not inv.json)
        failed = [result for result in results if result.problem]
        if inv.json:
            inv.out_json({"ok": not failed, "checks": [asdict(result) for result in results]})
        if failed:
            names = listed(f"{result.command} ({result.problem})" for result in failed)
            raise Failure(f"checks failed: {names}", "mend them, or let an agent: `bus-dev loop work`")
