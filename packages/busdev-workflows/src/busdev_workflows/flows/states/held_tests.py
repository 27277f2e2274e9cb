"""The test of a confirmed finding joins the change, and stays in it unless a person decides otherwise."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

import busdev_flow as engine
import busdev_prompts as prompts
from busdev_runner import Failure, one_line, write_atomic
from busdev_runner.review import Finding, FindingTest, still_shows
from busdev_workflows.flows.flow_run import FlowRun
from busdev_workflows.flows.states import gate

_DISPUTE = re.compile(r"^[-*#> ]*DISPUTE\**:\**(.+(?:\n(?![-*#> ]*(?:DISPUTE|QUESTION|BLOCKED)).+)*)", re.MULTILINE)
_STANDS = "The disputed test is right. Make it pass by changing the code."


def holds_tests(flow: FlowRun) -> bool:
    """Whether the present state has an agent change code for which such a test stands."""
    state = flow.state
    return bool(state.agent) and _builds(state) and any(finding.held_test for finding in flow.progress.findings)


def holding_tests(flow: FlowRun, work: Callable[[FlowRun], engine.Result]) -> engine.Result:
    """Carry out that state. The tests are there before it and after it."""
    # With a dispute and no question, `revise` has answered: the test stands.
    result = _settle(flow) if _disputed(flow) and flow.progress.waiting else None
    while result is None:
        _uphold(flow)
        _before_agent(flow)
        result = work(flow)
        _after_agent(flow)
        if _disputed(flow):
            flow.progress.change = None
            flow.look(ours=True)
            result = _settle(flow)
    return result


def held_tests_notice(flow: FlowRun) -> str:
    """What an agent that changes the code is told of them."""
    if not _builds(flow.state):
        return ""
    parts = []
    for finding in flow.progress.findings:
        if test := finding.held_test:
            output = "It has passed since." if finding.state == "fixed" else test.output
            parts.append(f"{test.path}: {finding.text}\n{output}")
    return prompts.held_tests_prompt("\n\n".join(parts))


def disputes_in(flow: FlowRun, answer: str) -> dict[str, str]:
    """An agent's reason against each held test that it calls wrong, by the test's path."""
    reasons = [one_line(found, 600) for found in _DISPUTE.findall(answer)]
    paths = (finding.held_test.path for finding in flow.progress.findings if finding.held_test)
    return {path: reason for path in paths for reason in reasons if Path(path).name in reason}


def _builds(state: engine.State) -> bool:
    return not state.save and state.may_change != ()


def _disputed(flow: FlowRun) -> list[Finding]:
    return [finding for finding in flow.progress.findings if finding.state == "disputed"]


def _before_agent(flow: FlowRun) -> None:
    progress = flow.progress
    has_begun = progress.worked or progress.change is not None
    for number, finding in enumerate(progress.findings):
        if (test := finding.held_test) is None or _is_intact(flow, test):
            continue
        if finding.state == "fixed" and not has_begun:  # No agent did that, and a person is free to.
            progress.findings[number] = replace(finding, test=None)
        else:
            _put(flow, test)
            flow.look(ours=True)


def _after_agent(flow: FlowRun) -> None:
    progress = flow.progress
    if disputes := disputes_in(flow, progress.said):
        progress.said = _DISPUTE.sub("", progress.said).strip()
    for number, finding in enumerate(progress.findings):
        if (test := finding.held_test) is None:
            continue
        if not _is_intact(flow, test):
            hint = _put(flow, test)
            flow.run.warn(f"{flow.label} dropped or weakened the reviewer's test {test.path}, so it is put back", hint)
        if reason := disputes.get(test.path):
            progress.findings[number] = replace(finding, state="disputed", why=reason)


def _is_intact(flow: FlowRun, test: FindingTest) -> bool:
    """The project's formatter or linter may demand an edit, so one that shows the same fault is allowed."""
    path = _place(flow, test)
    if path.is_symlink() or not path.is_file():
        return False
    content = path.read_bytes()
    start = flow.progress.point.vars.get("start") or None
    return content == test.content.encode() or still_shows(flow.run.workspace, test, content, start=start)


def _place(flow: FlowRun, test: FindingTest) -> Path:
    """An agent has had the tree since the path was admitted."""
    path = flow.run.workspace.root.resolve() / test.path
    is_blocked = any(folder.is_symlink() or folder.is_file() for folder in path.parents)
    if is_blocked or (path.is_dir() and not path.is_symlink()):
        message = f"the reviewer's test cannot be written, since a link, a file or a folder is in the way of {path}"
        raise Failure(message, f"move that away, and `bus-dev flow continue {flow.run.id}`")
    return path


def _put(flow: FlowRun, test: FindingTest) -> str | None:
    """Write the reviewer's version. Gives a hint at where the other one is, if there was one."""
    hint = _take_out(flow, test)
    write_atomic(_place(flow, test), test.content)
    return hint


def _take_out(flow: FlowRun, test: FindingTest) -> str | None:
    path = _place(flow, test)
    hint = None
    if path.is_file() and not path.is_symlink() and (content := path.read_bytes()) != test.content.encode():
        copy = flow.folder / "edited-tests" / os.urandom(4).hex() / path.name
        write_atomic(copy, content.decode(errors="surrogateescape"))
        hint = f"the edited file is in {copy}"
    path.unlink(missing_ok=True)
    return hint


def _question(flow: FlowRun) -> str:
    lines = ["The agent disputes a test that the reviewer wrote."]
    for finding in _disputed(flow):
        lines += [f"Reviewer: {replace(finding, state='note', why='')}", f"Agent: {finding.why}"]
    if asked := prompts.question_in(flow.progress.said):
        lines.append(f"It also asks: {asked.text}")
    return "\n".join([*lines, "Drop the test and go on? To keep it, tell the agent what to do."])


def _settle(flow: FlowRun) -> engine.Result | None:
    """Gives the state's result, or None if the tests stand and the agent has to go on."""
    answer = gate.ask_about_dispute(flow, _question(flow))
    if answer == "cancel":
        return engine.Result("cancel")
    if answer == "yes":
        _overrule(flow)
        return engine.Result("ok")
    flow.progress.revise(answer if answer != "no" else (flow.reply and flow.reply.text) or _STANDS)
    return None


def _uphold(flow: FlowRun) -> None:
    findings = flow.progress.findings
    for number, finding in enumerate(findings):
        if finding.state == "disputed":
            findings[number] = replace(finding, state="confirmed", why="a person kept its test")


def _overrule(flow: FlowRun) -> None:
    progress = flow.progress
    # Findings that share a file go together.
    paths = {finding.test.path for finding in _disputed(flow) if finding.test}
    for number, finding in enumerate(progress.findings):
        if (test := finding.held_test) and test.path in paths:
            if hint := _take_out(flow, test):
                flow.log(hint, shown=True)
            progress.findings[number] = finding.overruled(progress.allowed or "a person agreed with the dispute")
