"""`show`: where a change stands, its work, and its history."""

from __future__ import annotations

from datetime import datetime

from busdev_runner import StepResult, Workspace, one_line
from busdev_runner.ledger import Spend
from busdev_workflows.changes.outcome import commands_for, describe, inbox_data, outcome_data
from busdev_workflows.changes.view import View
from busdev_workflows.inspecting.choosing import viewed_run
from busdev_workflows.inspecting.difference import Difference, difference_data, difference_of, remarks_on
from busdev_workflows.inspecting.history import history_of


def show(workspace: Workspace, run_id: int | None = None) -> StepResult:
    """What `do` ended with, as it stands now, and the history. Without a run, the module's latest change."""
    view = viewed_run(workspace, run_id)
    found = difference_of(workspace, view)
    documents = under_review(workspace, view)
    data = _data(workspace, view, found) | {"under_review": documents or None}
    parts = [
        f"Run {view.run.id}: {one_line(view.title)}",
        _work_in_words(workspace, view, found),
        _history_in_words(workspace, view),
        documents,
        _rows(State=_state_in_words(view), Next=["  |  ".join(commands_for(workspace, view))]),
    ]
    return StepResult(text="\n\n".join(filter(None, parts)), data=data)


def _data(workspace: Workspace, view: View, found: Difference | None) -> dict[str, object]:
    assert view.change
    work = view.work if found and found.has_evidence else None
    data = inbox_data(workspace, view) | outcome_data(view)
    if work is None:
        data |= {"evidence": None, "proving_tests": (), "known_failures": ()}
    history = [
        {"at": _time(workspace, moment.at).isoformat(timespec="seconds"), "kind": moment.kind, "text": moment.text}
        for moment in history_of(view)
    ]
    return data | {
        "base": view.change.base,
        "parent": view.change.parent,
        "summary": (work and work.summary) or None,
        "evidence_summary": (work and work.evidence_summary) or None,
        "evidence_commit": work.tip if work and work.evidence else None,
        "diff": found and difference_data(workspace, found),
        "patches": patches_of(view),
        "history": history,
    }


def _work_in_words(workspace: Workspace, view: View, found: Difference | None) -> str:
    if found and found.has_evidence and view.work:
        work = describe(workspace, view).strip("\n")
    else:
        stat = found.stat(workspace.repo) if found else ""
        cost = Spend.of(view.ledger.attempts(view.run.id))
        work = _rows(Changes=[line.strip() for line in stat.splitlines()], Cost=[str(cost)])
    remarks = remarks_on(view, found) if found else []
    return f"{work}\n{_rows(Note=remarks, Kept=patches_of(view))}".strip("\n")


def _history_in_words(workspace: Workspace, view: View) -> str:
    lines = [
        _hanging(f"{_time(workspace, moment.at):%m-%d %H:%M}  {moment.kind:<9}  ", moment.text)
        for moment in history_of(view)
    ]
    return _rows(History=lines)


def _state_in_words(view: View) -> list[str]:
    assert view.change
    refusal = view.refusal
    lines = [": ".join(filter(None, (view.state, view.why)))]
    if refusal and refusal.why != view.why:
        lines.append(refusal.why)
    if refusal and refusal.hint:
        lines.append(refusal.hint)
    return lines


def under_review(workspace: Workspace, view: View) -> str:
    """The documents that a gate asks about."""
    if view.flow is None or view.flow.waiting is None or view.flow.waiting[0] != "gate" or view.status != "waiting":
        return ""
    # The flows' engine is slow to load, and only this needs it.
    from busdev_workflows.inspecting.gates import documents_at_gate

    return documents_at_gate(workspace, view)


def patches_of(view: View) -> list[str]:
    return sorted(map(str, view.ledger.run_folder(view.run.id).glob("patches/*")))


def _time(workspace: Workspace, at: float) -> datetime:
    return datetime.fromtimestamp(at, workspace.now().tzinfo)


def _rows(**rows: list[str]) -> str:
    return "\n".join(_hanging(f"{label:<10}", "\n".join(lines)) for label, lines in rows.items() if any(lines))


def _hanging(start: str, text: str) -> str:
    lines = [line for line in text.splitlines() if line.strip()]
    return (start + ("\n" + " " * len(start)).join(lines)).rstrip()
