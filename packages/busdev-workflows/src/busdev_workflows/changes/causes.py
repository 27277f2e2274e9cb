"""Why a change's flows wait or have failed, read from their checkpoints and from the run's states."""

from __future__ import annotations

from collections.abc import Sequence

from busdev_runner import one_line
from busdev_runner.ledger import Ledger
from busdev_workflows.changes.flow_summaries import FlowSummary
from busdev_workflows.changes.model import Question


def pending_flow(flows: Sequence[FlowSummary]) -> FlowSummary | None:
    """The flow that an answer is for: one that waits, or else the innermost that is unfinished, or else the first."""
    waiting = [flow for flow in flows if flow.waiting]
    unfinished = [flow for flow in flows if not flow.succeeded]
    return next(iter([*waiting, *reversed(unfinished), *flows]), None)


def question_of(flow: FlowSummary | None) -> Question | None:
    if flow is None or flow.waiting is None:
        return None
    if question := agent_question(flow.waiting):
        return question
    kind, text = flow.waiting
    if kind == "inline":
        return Question("inline", text)
    is_disputed = any(finding.state == "disputed" for finding in flow.findings)
    return Question("doubt" if flow.failure is not None or is_disputed else "gate", text)


def agent_question(waiting: tuple[str, str] | None) -> Question | None:
    """What a flow is paused for, if its agent has stopped for a person."""
    match waiting:
        case ("question", text):
            return Question("question", text)
        case ("blocked", text):
            return Question("blocked", text)
    return None


def review_failure(flow: FlowSummary | None) -> str | None:
    if flow is None or not flow.failed_review:
        return None
    return f"the review failed: {str(flow.failure).removeprefix('- ')}"


def last_failure(ledger: Ledger, run: int) -> str | None:
    """What the run's last failed state or step had to say, in a line."""
    for state in reversed(ledger.states(run)):
        if state.outcome != "failed":
            continue
        lines = [line for line in (state.detail or "").splitlines() if line.strip()]
        errors = [line for line in lines if line.startswith("error: ")] or lines or [""]
        error = one_line(errors[-1].removeprefix("error: "))
        if error.startswith("checks failed"):
            return error
        return f"{state.name} failed: {error}" if error else f"{state.name} failed"
    return next((f"{step.name} failed: {step.detail}" for step in reversed(ledger.steps(run)) if step.detail), None)
