"""A flow's checkpoint and what else a resume needs, stored in the ledger."""

from __future__ import annotations

from typing import Any

from msgspec import Struct, convert, field, to_builtins

import busdev_flow as engine
from busdev_runner import Claim, Failure, one_line
from busdev_runner.ledger import Ledger, StateEnd
from busdev_runner.review import Finding, findings_text
from busdev_workflows.changes.view import View
from busdev_workflows.flow_call import Reply

_VERSION = 1


class Progress(Struct):
    """The names of its fields, and of its claim's, are the stored names."""

    key: str
    name: str
    point: engine.Checkpoint
    started_on: str
    claim: Claim = field(default_factory=Claim)
    # Under this key, what it leaves uncommitted is kept for the next run of the same flow.
    leftover_key: str = field(default="", name="heir")
    # Where in the history each state was last entered. Going back to a failed one then finds its inner flows.
    entered: dict[str, int] = field(default_factory=dict)
    # The present state has begun. Found set, it means that the process was killed.
    active: bool = False
    # The ledger's change for the present state's agent, while its contract is unchecked.
    change: int | None = None
    # What changed after a kill, which that contract skips.
    late: list[str] = field(default_factory=list)
    # Whether an earlier agent changed files in this visit of the state, and how many answers were invalid.
    worked: bool = False
    invalid: int = 0
    # The files that it changed.
    half_done: list[str] = field(default_factory=list)
    # A change that a person has asked for and no agent has yet made, and all that were asked for.
    revision: str = ""
    revisions: list[str] = field(default_factory=list)
    # A person's reply that no agent has yet acted on, and each question of an agent with its reply.
    reply: str = ""
    replies: list[tuple[str, str]] = field(default_factory=list)
    # Why a person allowed what led to a gate. It holds for the one state that follows.
    allowed: str = ""
    # What it is paused for: "gate", "inline", "question" or "blocked", and the question or the reason.
    waiting: tuple[str, str] | None = None
    # The end of the last agent's report.
    said: str = ""
    # Those of the last review, and earlier ones whose tests are in the change or that a person overruled.
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # The name under which its readable copy was last written.
    session: str = ""

    def revise(self, text: str) -> None:
        """Keep a person's text for the next agent. The same text twice in a row is an answer that was given again."""
        if self.revisions[-1:] != [text]:
            self.revisions.append(text)
            self.notes.append(f"revised: {one_line(text, 400)}")
        if not self.revision.endswith(text):
            self.revision = f"{self.revision}\n\n{text}".strip()

    def reply_with(self, text: str) -> Reply:
        """A person's reply to the question that its agent has stopped for."""
        return Reply(self.key, len(self.point.history), None, text)

    def overrule_findings(self, reason: str) -> None:
        self.findings = [finding.overruled(reason) if finding.blocking else finding for finding in self.findings]
        if "findings" in self.point.vars and self.findings:
            self.point.vars["findings"] = findings_text(self.findings)

    def release_tests(self) -> None:
        """Once it is delivered, a reviewer's test is one of the project's, which a revision may change."""
        self.findings = [finding for finding in self.findings if not finding.held_test]

    def forget_visit(self) -> None:
        """Forget what the present state's agent had done, before another state begins."""
        self.change = None
        self.worked = False
        self.invalid = 0
        self.late = []

    def save(self, ledger: Ledger, ending: StateEnd | None = None) -> None:
        # For those who read it without the engine.
        derived = {"maker": engine.maker_of(self.point), "failed_review": engine.failed_review(self.point)}
        data = to_builtins(self, enc_hook=engine.Checkpoint.dump)
        ledger.remember("checkpoint", self.key, {"version": _VERSION, **data, **derived}, ending=ending)


def stored_flows(ledger: Ledger, run: int) -> list[Progress]:
    """The flows of a run, outer ones first."""
    return [_decode(data) for _, data in sorted(ledger.facts("checkpoint", f"{run}/").items())]


def stored_flow(ledger: Ledger, key: str) -> Progress | None:
    data = ledger.fact("checkpoint", key)
    return _decode(data) if data else None


def run_flows_data(view: View) -> dict[str, Any]:
    """Where a run of flows has got to, for JSON."""
    run = view.run
    flows = [
        {
            "flow": flow.name,
            "state": flow.point.state,
            "ended": flow.point.ended,
            "vars": flow.point.vars,
            "waiting_for": flow.waiting and flow.waiting[0],
            "question": flow.waiting and flow.waiting[1],
            "history": [{"state": state, "outcome": outcome} for state, outcome in flow.point.history],
            "log": flow.notes,
        }
        for flow in stored_flows(view.ledger, run.id)
    ]
    return {
        "run": run.id,
        "command": run.command,
        "status": run.state,
        "state": view.state,
        "outage": view.outage,
        "flows": flows,
    }


def _decode(data: dict[str, Any]) -> Progress:
    if data["version"] != _VERSION:
        raise Failure("the checkpoint was written by a newer bus-dev", "upgrade bus-dev")
    return convert(data, Progress, dec_hook=lambda _, point: engine.Checkpoint.model_validate(point))
