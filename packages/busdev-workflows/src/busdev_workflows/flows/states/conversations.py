"""Which session an agent state goes on in, and what is new to that session."""

from __future__ import annotations

import busdev_prompts as prompts
from busdev_runner import StepContext
from busdev_runner.agents import Conversation, failure_report
from busdev_workflows.flows.flow_run import FlowRun
from busdev_workflows.flows.states.held_tests import held_tests_notice

# The states with these prompts are one agent's work, and share a session.
_BUILDING = ("implement", "fix")
_JUDGING = ("review", "assess")


def is_reviewer(flow: FlowRun, step: StepContext) -> bool:
    return step.name in _JUDGING or any(save.field == "result" for save in flow.state.save)


def conversation_for(flow: FlowRun, step: StepContext, prompt: str, half_done: list[str]) -> Conversation:
    """For the first prompt of a visit to the state. `prompt` is what a fresh agent would get."""
    if is_reviewer(flow, step):
        return Conversation(_key(flow, step), resumes=False)
    follow_up = _follow_up(flow, step, prompt)
    if follow_up and (notice := held_tests_notice(flow)) not in follow_up:
        follow_up = f"{follow_up.rstrip()}\n\n{notice}"
    return Conversation(_key(flow, step), follow_up, half_done=half_done)


def asking_again(flow: FlowRun, step: StepContext, problem: str) -> Conversation:
    return Conversation(_key(flow, step), prompts.continued_prompt(step.name, "answer", problem))


def revisions_asked(revisions: list[str]) -> str:
    """What a fresh agent must know of them. They are the person's own words, so they are not quoted as data."""
    heading = "## Changes that a person has asked for since\n\nWhere they differ from the above, the later one holds."
    return "\n\n".join([heading, *revisions]) + "\n" if revisions else ""


def _key(flow: FlowRun, step: StepContext) -> str:
    builds = step.name in _BUILDING and not flow.state.save
    return f"{flow.progress.key} {'' if builds else flow.label}"


def _follow_up(flow: FlowRun, step: StepContext, prompt: str) -> str | None:
    progress, before = flow.progress, flow.progress.point.failure
    report = failure_report(step.failure) if step.failure else ""
    if progress.reply:
        return prompts.continued_prompt(step.name, "reply", f"{progress.reply}\n\n{progress.revision}")
    if progress.revision:
        return prompts.continued_prompt(step.name, "revision", f"{progress.revision}\n\n{report}")
    if before is None:
        return None
    if not step.builtin:
        # The project's own words on how to fix are news too.
        return f"# bus-dev: {step.name}\n\n{prompt.rstrip()}\n\n{report}" if step.name in _BUILDING else None
    if progress.point.flow.states[before[0]].gate:
        return prompts.continued_prompt(step.name, "revision", before[1])
    if flow.state.save:
        return prompts.continued_prompt(step.name, "answer", report)
    return prompts.continued_prompt(step.name, "failure", report) if step.name in _BUILDING else None
