"""What `do` and an answer end with: all that a reviewer needs, in words and as data."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from busdev_runner import StepResult, Workspace, listed, plain, plural
from busdev_runner.ledger import Ledger, Spend
from busdev_workflows.changes.model import Work
from busdev_workflows.changes.view import View, stack_of, view_of
from busdev_workflows.hints import command

_PROSE_LINES = 12


def outcome_data(view: View) -> dict[str, Any]:
    return {
        "run": view.run.id,
        "branch": view.branch,
        "status": view.status,
        "state": view.state,
        "evidence": view.evidence,
        "proving_tests": view.work.proving_tests if view.work else (),
        "known_failures": view.work.known_failures if view.work else (),
        "findings": [finding.data() for finding in view.findings],
        "commits": view.commits,
        "question": question_data(view),
        "answer": view.agent_answer,
        "cost_usd": Spend.of(view.ledger.attempts(view.run.id)).usd,
    }


def question_data(view: View) -> dict[str, str] | None:
    return {"kind": view.question.kind, "text": view.question.text} if view.question else None


def outcome_of(workspace: Workspace, run: int, result: StepResult | None = None) -> StepResult:
    """`result`, which is that of the run's flows, with the words and the data of where the run now stands."""
    ledger = Ledger.of(workspace.repo)
    view = view_of(ledger, ledger.run(run))
    result = result or StepResult()
    return replace(result, text=_in_words(workspace, view, result), data=outcome_data(view))


def _in_words(workspace: Workspace, view: View, result: StepResult) -> str:
    next_steps = f"{'Next':<10}{'  |  '.join(commands_for(workspace, view))}"
    if view.status == "delivered":
        return f"{describe(workspace, view)}\n\n{next_steps}" if result.status != "failed" else ""
    if view.status == "landed" and view.change and view.work:
        parts = [plural(len(view.commits), "commit"), view.evidence]
        return f"landed on {view.change.base or 'HEAD'}: {', '.join(filter(None, parts))}"
    if view.agent_answer:
        return plain(view.agent_answer)
    if view.has_failed_review:
        return f"{view.why}\n\n{next_steps}"
    return next_steps if view.status in ("failed", "stopped") and view.answers else ""


def describe(workspace: Workspace, view: View) -> str:
    """The agent's summary, the diffstat, the evidence, the findings and the cost."""
    assert view.change and view.work
    work = view.work
    place = f"run {view.change.parent}" if view.change.parent else view.change.base or "HEAD"
    stat = diff_of(workspace, work, "--stat=100", "--stat-count=10")
    rows = {
        "Branch": f"{view.change.holder}, {plural(len(work.commits), 'commit')} for {place}",
        "Summary": work.summary,
        "Repair" if work.before_repair else "Changes": "\n".join(line.strip() for line in stat.splitlines()),
        "Evidence": ": ".join(filter(None, (work.evidence, work.evidence_summary))),
        "Failing": _known_failures(work),
        "Review": work.findings,
        "Cost": str(Spend.of(view.ledger.attempts(view.run.id))),
    }
    return "\n" + "\n".join(f"{label:<10}{_indented(text)}" for label, text in rows.items() if text.strip())


def _known_failures(work: Work) -> str:
    if not work.known_failures:
        return ""
    count = plural(len(work.known_failures), "known failure")
    return f"{count} from before the change, and none new: {listed(work.known_failures, 3)}"


def diff_of(workspace: Workspace, work: Work, *options: str) -> str:
    """What a person has not seen yet: the work or, after a repair, the repair alone."""
    repo = workspace.repo
    start = (work.before_repair and repo.commit_id(work.before_repair)) or work.start
    plain_diff = ("diff", "--no-ext-diff", "--no-textconv", "--no-color")
    return repo.git(*plain_diff, *options, start, work.tip, "--").decode(errors="replace")


def inbox_data(workspace: Workspace, view: View) -> dict[str, Any]:
    return {
        "run": view.run.id,
        "title": view.title,
        "status": view.status,
        "state": view.state,
        "why": view.why,
        "question": question_data(view),
        "branch": view.branch,
        "evidence": view.evidence,
        "commands": commands_for(workspace, view),
        "stamp": view.stamp,
    }


def commands_for(workspace: Workspace, view: View) -> list[str]:
    """The command lines that a run can take now."""
    run = view.run.id
    lines = []
    if view.status == "running":
        lines.append(command(workspace, "logs", run, "-f"))
    elif view.can_continue:
        lines.append(command(workspace, "flow", "continue", run))
    for answer in view.answers:
        lines.append(command(workspace, answer, *_arguments(view, answer)))
    return lines


def _arguments(view: View, answer: str) -> list[object]:
    if answer == "revise":
        return [view.run.id, '"…"']
    if answer == "accept" and view.has_failed_review:
        return [view.run.id, "--reason", '"…"']
    return [*stack_of(view)] if answer == "accept" else [view.run.id]


def _indented(text: str) -> str:
    lines = [line for line in text.strip().splitlines() if line.strip()]
    cut = [f"and {plural(len(lines) - _PROSE_LINES, 'more line')}"] if len(lines) > _PROSE_LINES else []
    return ("\n" + " " * 10).join([*lines[:_PROSE_LINES], *cut])
