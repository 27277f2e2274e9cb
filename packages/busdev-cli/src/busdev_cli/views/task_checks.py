"""Findings and verdicts, for people and as JSON."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import busdev_tasks as tasks
from busdev_cli.errors import Failure
from busdev_cli.invocation import Invocation
from busdev_cli.text import listed, one_line, plural


def print_checks(
    inv: Invocation, store: tasks.Store, kind: tasks.Kind, reference: str | None, entering: str | None, *, strict: bool
) -> None:
    """Check one file or all of a kind, and fail if any does."""
    reports = tasks.check(store, kind, reference, entering)
    failed = [report for report in reports if not report.passes(strict=strict)]
    if inv.json:
        data: list[dict[str, Any]] = [{**asdict(report), "ok": report.passes(strict=strict)} for report in reports]
        inv.out_json(data[0] if reference and len(data) == 1 else data)
    else:
        for report in reports:
            for finding in report.findings:
                inv.out(f"{one_line(report.path)}: {finding.severity}: {finding.message}\n  hint: {finding.hint}")
        if not failed:
            one = reference and len(reports) == 1
            inv.out(f"{reports[0].id}: ok for {reports[0].status}" if one else f"{plural(len(reports), kind)}: ok")
    if failed:
        first = next(finding for finding in failed[0].findings if strict or finding.severity == "error")
        names = listed(dict.fromkeys(report.id for report in failed))
        raise Failure(f"{kind} {names} failed the check; first, {first.message}", first.hint)


def print_verdict(inv: Invocation, task: tasks.Entry, verdict: tasks.Verdict) -> None:
    if inv.json:
        commands = [asdict(outcome) for outcome in verdict.outcomes]
        inv.out_json({"id": task.id, "verdict": verdict.result, "reasons": verdict.reasons, "commands": commands})
        return
    for outcome in verdict.outcomes:
        if outcome.exit_code != 0:
            inv.out(f"$ {outcome.command}\n{outcome.output}".rstrip())
    inv.out(f"{task.id}: {verdict.result}")
