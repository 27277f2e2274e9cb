"""An agent that stops for a person: its flow waits in the same state, and the reply goes to the same session."""

from __future__ import annotations

from dataclasses import replace

import busdev_prompts as prompts
from busdev_runner import Event, Host, Paused
from busdev_runner.events import AgentSaid
from busdev_workflows.changes import store
from busdev_workflows.changes.causes import agent_question
from busdev_workflows.changes.model import Question
from busdev_workflows.flows.flow_run import FlowRun
from busdev_workflows.hints import command

_QUESTION_BYTES = 8000
_UNBLOCKED = "I have dealt with that. Try again."


def stop_if_asked(flow: FlowRun, answer: str) -> None:
    """Pause the flow if the agent's answer ends with a question."""
    if (asked := prompts.question_in(answer)) is None:
        return
    question = Question(asked.kind, prompts.bounded(asked.text.encode(errors="replace").decode(), _QUESTION_BYTES))
    progress = flow.progress
    progress.waiting = question.kind, question.text
    # Its session has heard these.
    progress.revision = ""
    progress.reply = ""
    raise _pause(flow, question)


def take_reply(flow: FlowRun) -> None:
    """Keep a person's reply for the agent that waits for it. With none, the flow pauses again, at no cost."""
    progress = flow.progress
    if (question := agent_question(progress.waiting)) is None:
        return
    text = (flow.reply.text or "").strip() if flow.reply else ""
    if flow.reply and question.kind == "blocked":
        text = text or _UNBLOCKED
    if not text:
        raise _pause(flow, question)
    progress.waiting = None
    progress.reply = text
    progress.replies.append((question.text, text))
    flow.log(f"{flow.label} was answered: {text}")


def replies_given(replies: list[tuple[str, str]]) -> str:
    """What a fresh agent or a reviewer must know of them. Only the reply is a person's own words."""
    return "\n".join(
        f"{prompts.quoted('An agent stopped this work for a person', question)}\nThe person replied:\n\n{reply}\n"
        for question, reply in replies
    )


def without_question(host: Host) -> Host:
    """A host that leaves out an agent's question as it comes, since the pause shows it."""

    def show(event: Event) -> None:
        if not (isinstance(event, AgentSaid) and (asked := prompts.question_in(event.text))):
            host.on_event(event)
        elif asked.report:
            host.on_event(replace(event, text=asked.report))

    return replace(host, on_event=show)


def _pause(flow: FlowRun, question: Question) -> Paused:
    workspace = flow.run.workspace
    run = flow.run.id
    change = store.find(flow.run.ledger, run)
    # `reject` would take the delivered branch too.
    is_delivered = change is not None and change.has_waiting_branch
    give_up = ("flow", "continue", run, "--answer cancel") if is_delivered else ("reject", run)
    hint = f"`{command(workspace, 'revise', run)} TEXT` answers, and `{command(workspace, *give_up)}` gives up"
    if question.kind == "blocked":
        hint = f"deal with that, and `{command(workspace, 'flow', 'continue', run)}`; or {hint}"
    return Paused(question.in_words, hint)
