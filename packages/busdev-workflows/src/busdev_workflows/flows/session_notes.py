"""A checkpoint's readable copy, for people and agents. The ledger stays the authority."""

from __future__ import annotations

import json
from datetime import UTC
from pathlib import Path

from busdev_runner import Run, write_atomic
from busdev_workflows.flows.progress import Progress

SESSIONS = ".bus/memory/sessions"


def write_notes(run: Run, progress: Progress) -> None:
    """Write the copy in the module from which the run was started. A copy under an earlier name goes."""
    point, rows = progress.point, run.ledger.runs(id=run.id)
    folder = (Path(rows[0].root) if rows else run.workspace.root) / SESSIONS
    subject = "".join(filter(str.isalnum, point.vars.get(point.flow.session or "", "")))[:40]
    session = f"{progress.started_on}-{subject or f'{progress.name}-{run.id}'}"
    gates = [f"{name}-{outcome}" for name, outcome in point.history if point.flow.states[name].gate]
    fields = {
        "session_id": session,
        "workflow": progress.name,
        "run_id": str(run.id),
        "task_wbs": point.vars.get("task", ""),
        "feature_id": point.vars.get("feature", ""),
        "phase": point.state,
        "last_gate": gates[-1] if gates else "",
        "timestamp": f"{run.now().astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
        "next_action": "none" if point.ended else f"bus-dev flow continue {run.id}",
    }
    head = "".join(f"{key}: {json.dumps(value)}\n" for key, value in fields.items())
    notes = "".join(f"- {note}\n" for note in progress.notes)
    if not (folder / ".gitignore").exists():
        write_atomic(folder / ".gitignore", "*\n")
    write_atomic(folder / f"{session}.md", f"---\n{head}---\n\n## Session Notes\n\n{notes}")
    if progress.session not in ("", session):
        (folder / f"{progress.session}.md").unlink(missing_ok=True)
    progress.session = session
