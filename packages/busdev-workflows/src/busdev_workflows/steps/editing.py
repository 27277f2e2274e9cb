"""What the task and feature steps share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, replace

import busdev_tasks as tasks
from busdev_runner import StepResult, UsageError, Workspace, listed, one_line, plural, read_input
from busdev_runner.tasks import store_to_read
from busdev_workflows.tasks.data import entry_data


def split_ids(values: Sequence[str] | None) -> list[str]:
    """The ids of an option that may be repeated, or list several."""
    return " ".join(values or ()).replace(",", " ").split()


def update_content(
    workspace: Workspace,
    store: tasks.Store,
    entry: tasks.Entry,
    status: str | None,
    *,
    section: str | None,
    path: str | None,
    parent: str | None,
    depends: Sequence[str] | None,
) -> None:
    """The part of `update` that comes before any change of status."""
    relinks = parent is not None or depends is not None
    if (section is None) != (path is None) or (section is None and status is None and not relinks):
        hint = f"`bus-dev {entry.kind} update {entry.id} --section Design --from-file design.md`"
        raise UsageError("update needs a status, a link, or --section together with --from-file", hint)
    if status is not None:
        tasks.known_status(entry.kind, status)
    if section is not None and path is not None:
        # What a failed command leaves in a pipe or a file must not wipe a section.
        if not (text := read_input(workspace.host, workspace.cwd, path)).strip():
            source = "standard input" if path == "-" else path
            raise UsageError(f"{source} is empty, so nothing was written", "to empty the section, give `<!-- -->`")
        for warning in tasks.write_section(store, entry.kind, entry.id, section, text):
            workspace.warn(warning)
    if relinks:
        tasks.relink(
            store, entry.kind, entry.id, parent=parent, depends=None if depends is None else split_ids(depends)
        )


def change_of(store: tasks.Store, old: tasks.Entry) -> StepResult:
    """How a file differs from what it was."""
    project = store.project()
    new = project.find(old.kind, old.id)
    changed = new.digest != old.digest
    text = f"{new.id}: {old.status} → {new.status}" if new.status != old.status else f"{new.id}: wrote {new.path}"
    return StepResult(text=text if changed else "", data={**entry_data(project, new), "changed": changed})


def _report_data(report: tasks.Report, *, strict: bool) -> dict[str, object]:
    return {
        "id": report.id,
        "path": report.path,
        "status": report.status,
        "findings": tuple(map(asdict, report.findings)),
        "required": report.required,
        "optional": report.optional,
        "missing": report.missing,
        "ok": report.passes(strict=strict),
    }


def check_files(
    workspace: Workspace, kind: tasks.Kind, reference: str | None, entering: str | None, *, strict: bool
) -> StepResult:
    """Check one file or all of a kind. It fails if any does."""
    reports = tasks.check(store_to_read(workspace), kind, reference, entering)
    one = reference and len(reports) == 1
    data = [_report_data(report, strict=strict) for report in reports]
    lines = [
        f"{one_line(report.path)}: {finding.severity}: {finding.message}\n  hint: {finding.hint}"
        for report in reports
        for finding in report.findings
    ]
    result = StepResult(text="\n".join(lines), data=data[0] if one else data)
    if not (failed := [report for report in reports if not report.passes(strict=strict)]):
        last = f"{reports[0].id}: ok for {reports[0].status}" if one else f"{plural(len(reports), kind)}: ok"
        return replace(result, text="\n".join([*lines, last]))
    first = next(finding for finding in failed[0].findings if strict or finding.severity == "error")
    error = f"{kind} {listed(dict.fromkeys(report.id for report in failed))} failed the check; first, {first.message}"
    return replace(result, status="failed", error=error, hint=first.hint)
