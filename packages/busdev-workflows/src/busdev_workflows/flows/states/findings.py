"""A reviewer's answer, once the tests of its findings have been run."""

from __future__ import annotations

import json

import busdev_flow as engine
import busdev_prompts as prompts
from busdev_runner.review import Finding, findings_text, read_findings, try_findings
from busdev_workflows.flows.flow_run import FlowRun
from busdev_workflows.flows.states.saving import object_in


def gives_findings(state: engine.State) -> bool:
    return str(state.agent).removeprefix("@") == "review" and any(save.field for save in state.save)


def tried_answer(flow: FlowRun, answer: str) -> str:
    """The answer with its findings as Markdown, and with the result that they give. The flow keeps them as data."""
    if not gives_findings(flow.state):
        return answer
    fields = object_in(answer)
    result = str(fields.get("result")).lower()
    if result not in ("pass", "fail"):
        return answer
    given = fields.get("findings")
    raised = read_findings(given, failed=result == "fail")
    earlier = _lasting(flow)
    new = [finding for finding in raised if not any(_has_same_test(finding, one) for one in earlier)]
    start = flow.progress.point.vars.get("start") or None
    findings = try_findings(flow.run.workspace, [*earlier, *new], start=start)
    flow.progress.findings = findings
    # A review that fails and blames no finding has nothing that a test could refute.
    is_unexplained = result == "fail" and not any(finding.blocking for finding in raised)
    fields["result"] = "fail" if is_unexplained or any(finding.blocking for finding in findings) else "pass"
    is_prose = isinstance(given, str | None) or (isinstance(given, list) and all(isinstance(one, str) for one in given))
    if earlier or not is_prose:
        fields["findings"] = findings_text(findings)
    return json.dumps(fields)


def earlier_findings(flow: FlowRun) -> str:
    """What a reviewer is told of them."""
    return prompts.earlier_findings_prompt(findings_text(_lasting(flow))) if gives_findings(flow.state) else ""


def _lasting(flow: FlowRun) -> list[Finding]:
    """A new review replaces opinions, but not what a test has shown or a person has decided."""
    return [finding for finding in flow.progress.findings if finding.held_test or finding.state == "overruled"]


def _has_same_test(one: Finding, other: Finding) -> bool:
    return bool(one.test and other.test and (one.test.path, one.test.content) == (other.test.path, other.test.content))
