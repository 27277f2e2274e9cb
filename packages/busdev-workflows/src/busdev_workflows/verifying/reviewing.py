"""A reviewer for work that no flow has made."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import busdev_flow as engine
from busdev_agentbridge import NoRuntime
from busdev_prompts import continued_prompt
from busdev_runner import (
    Contract,
    Failure,
    Run,
    StepContext,
    StepResult,
    UsageError,
    Workspace,
    open_step,
    write_atomic,
)
from busdev_runner.agents import Conversation, run_agent
from busdev_runner.review import Finding, read_findings, try_findings
from busdev_workflows.flow_call import FlowFlags
from busdev_workflows.flows.preflight import require_agent
from busdev_workflows.flows.states.agent import ANSWERS
from busdev_workflows.flows.states.agent_choice import choose_agent
from busdev_workflows.flows.states.prompting import prompt_for, schema_for
from busdev_workflows.flows.states.prose import without_json
from busdev_workflows.flows.states.saving import InvalidAnswer, object_in
from busdev_workflows.hints import refuse_agents
from busdev_workflows.verifying.ranges import Range

_SAVED = tuple(engine.Save(field=name, var=name) for name in ("result", "findings"))
_STATE = engine.State(agent="@review", tier="capable-1", save=_SAVED, ok="done")
# The agent that called us may have written the work, so it is not the reviewer.
_FLAGS = FlowFlags(worktree=True)


def require_reviewer(workspace: Workspace) -> None:
    refuse_agents(workspace, "start other agents")
    try:
        require_agent(workspace, choose_agent(workspace, _FLAGS, _STATE, {}), "@review")
    except NoRuntime as error:  # Exit 1 would say that something has regressed.
        raise UsageError(str(error), error.hint) from None


def review(run: Run, work: Range) -> list[Finding]:
    """The findings on the run's checkout, once their tests have been run."""
    workspace = run.workspace
    chosen = choose_agent(workspace, _FLAGS, _STATE, {}).workspace
    with open_step(run.at(chosen.with_host(without_json(chosen.host))), "review") as step:
        log = workspace.repo.git("log", "--no-show-signature", "-20", "--format=%B", f"{work.start}..{work.head}", "--")
        values = {"start": work.start, "said_by": "The messages of its commits"}
        answer = _answer(step, prompt_for(step, "@review", values, log.decode(errors="replace"), is_checked=True))
    failed = answer["result"] == "fail"
    raised = read_findings(answer.get("findings"), failed=failed)
    if failed and not any(finding.blocking for finding in raised):
        raised.append(Finding("The reviewer failed the change, and blamed no finding.", "unconfirmed"))
    return try_findings(workspace, raised, start=work.start)


def as_data(run: Run, finding: Finding) -> dict[str, Any]:
    """A confirmed test is kept with the run, for its author to take."""
    kept = None
    if test := finding.held_test:
        kept = run.folder / "tests" / test.path
        write_atomic(kept, test.content)
    return {**finding.data(), "test_copy": kept and str(kept), "in_words": str(finding)}


def _answer(step: StepContext, prompt: str) -> dict[str, Any]:
    conversation = Conversation("review", resumes=False)
    for _ in range(ANSWERS):
        answer = run_agent(step, prompt, Contract(), conversation=conversation, schema=schema_for(step, _STATE))
        try:
            return _verdict_in(answer)
        except InvalidAnswer as error:
            step = replace(step, failure=StepResult("failed", step="your last answer", output=str(error)))
            conversation = Conversation("review", continued_prompt("review", "answer", f"The reason: {error}."))
    raise Failure(f"the reviewer gave {ANSWERS} invalid answers", step.run.output_hint)


def _verdict_in(answer: str) -> dict[str, Any]:
    fields = object_in(answer)
    result = str(fields.get("result")).lower()
    if result not in ("pass", "fail"):
        raise InvalidAnswer('"result" must be "pass" or "fail"')
    return {**fields, "result": result}
