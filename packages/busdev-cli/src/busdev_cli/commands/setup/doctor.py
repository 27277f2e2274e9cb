"""`doctor`."""

from busdev_cli.invocation import Invocation
from busdev_runner import Failure, command, plural
from busdev_workflows.commands import examine


@command("doctor", "bus-dev doctor")
def doctor(inv: Invocation) -> None:
    """Report git, each runtime, and every broken definition or setting with its remedy. It spends no tokens."""
    findings = examine(inv.find_workspace(run_git=False))
    failed = [finding for finding in findings if finding.status == "failed"]
    if inv.json:
        inv.out_json({"ok": not failed, "findings": [finding._asdict() for finding in findings]})
    else:
        for status, subject, detail, remedy in findings:
            inv.out(f"{status:<8} {subject}: {detail}" + (f"\n{'':<8} remedy: {remedy}" if remedy else ""))
    if failed:
        raise Failure(f"found {plural(len(failed), 'problem')}")
