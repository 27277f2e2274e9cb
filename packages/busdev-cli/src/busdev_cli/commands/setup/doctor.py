"""`doctor`."""

import typer

from busdev_cli.commands.tasks.flow_input import caller_of
from busdev_cli.parsing import example, invocation, new_app
from busdev_runner.errors import Failure
from busdev_runner.text import plural
from busdev_workflows.commands.doctor import examine

app = new_app()


@app.command(epilog=example("bus-dev doctor"))
def doctor(ctx: typer.Context) -> None:
    """Report git, each runtime, and every broken definition or setting with its remedy. It spends no tokens."""
    inv = invocation(ctx)
    findings = examine(inv.find_workspace(run_git=False), caller_of(ctx).command_line)
    failed = [finding for finding in findings if finding.status == "failed"]
    if inv.json:
        inv.out_json({"ok": not failed, "findings": [finding._asdict() for finding in findings]})
    else:
        for status, subject, detail, remedy in findings:
            inv.out(f"{status:<8} {subject}: {detail}" + (f"\n{'':<8} remedy: {remedy}" if remedy else ""))
    if failed:
        raise Failure(f"found {plural(len(failed), 'problem')}")
