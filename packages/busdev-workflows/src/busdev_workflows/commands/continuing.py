"""`flow continue`: finds the run that is meant, and the flow in it that the reply is for."""

from __future__ import annotations

import os
from dataclasses import replace

from busdev_runner import Failure, StepResult, UsageError, Workspace, listed
from busdev_runner.ledger import Ledger
from busdev_workflows.building.advance import claim, holding
from busdev_workflows.building.running import resume
from busdev_workflows.changes import events, store
from busdev_workflows.changes.model import Change, Rejected
from busdev_workflows.changes.observe import refresh
from busdev_workflows.changes.outcome import outcome_of
from busdev_workflows.changes.view import View, unfinished, view_of
from busdev_workflows.commands.choosing import workspace_of
from busdev_workflows.commands.do import required_text
from busdev_workflows.flow_call import FlowCall, Reply
from busdev_workflows.flows.progress import stored_flow
from busdev_workflows.flows.states import gate as gate_state
from busdev_workflows.hints import command, refuse_agents


def continue_run(
    workspace: Workspace,
    run_id: int | None = None,
    answer: str | None = None,
    text: str | None = None,
) -> StepResult:
    """Go on after a pause, a crash or a failure. `answer` is for a gate; `text` is a state's answer, or a reason."""
    if answer is not None and (answer := answer.lower()) not in gate_state.ANSWERS:
        raise UsageError(f'"{answer}" is not an answer', "use yes, no or cancel")
    ledger = Ledger.of(workspace.repo)
    is_reply = answer is not None or text is not None
    run_id = run_id or _the_one(ledger, workspace, is_reply=is_reply).run.id
    refresh(workspace)
    view = view_of(ledger, ledger.run(run_id))
    change = _required_change(view)
    if answer:
        refuse_agents(workspace, "answer a gate")
    # With several paused tasks, the reply is for the first.
    flow = stored_flow(ledger, view.flow.key) if view.flow and view.flow.waiting else None
    if answer in ("yes", "no") and view.question:
        hint = f"`{command(workspace, 'revise', run_id)} TEXT` answers it"
        raise UsageError(f"run {run_id} waits at no gate, but for an answer to its agent", hint)
    if text is not None and answer is None and flow is None:
        hint = f"`bus-dev flow continue {run_id}` goes on with it"
        raise UsageError(f"run {run_id} has asked nothing, so the answer would be ignored", hint)
    if view.question:
        refuse_agents(workspace, "answer another agent")
        text = None if text is None else required_text(text, "the answer")
    if answer in ("yes", "no") and not (flow and flow.waiting and flow.waiting[0] == "gate"):
        run = view.run.id
        raise UsageError(f"run {run} is not waiting at a gate", f"`bus-dev flow continue {run}` goes on with it")
    reply = Reply(flow.key, len(flow.point.history), answer, text) if flow else Reply("", 0, answer, text)
    # An answer at a gate holds for what was seen, so the base is not taken in there.
    call = FlowCall(reply=reply, catches_up=view.question is not None or (not is_reply and view.state != "waiting"))
    resumed = events.Resumed(answer, text or "") if answer else events.Resumed()
    event: events.Event | None = events.Cancelled() if answer == "cancel" else resumed
    if view.question and text and answer is None:
        event = events.Resumed(text)
    if change.is_under_way:
        event = None
    there = workspace_of(workspace, view)
    change = claim(ledger, change, store.this_process())
    with holding(there, change.key):
        result = resume(there, change, event, call)
    # A `do` ends in the same words however it was set going. The data stays that of any flow.
    if change.request.adopt and isinstance(result.data, dict):
        return replace(result, text=outcome_of(workspace, run_id, result).text)
    return result


def _required_change(view: View) -> Change:
    run = view.run
    change = view.change
    if change is None or not (change.request.flow or change.request.reverts):
        if run.state in ("killed", "cancelled") and not view.ledger.steps(run.id):
            message = f"run {run.id} ({run.command}) was stopped before it had done anything"
            raise UsageError(message, "give its command again")
        raise UsageError(
            f"run {run.id} ({run.command}) is not a flow", "`bus-dev flow status` lists those that can go on"
        )
    if change.is_under_way:
        if not is_handed_to_us(change):
            raise Failure(f"run {run.id} is still running", f"`bus-dev runs show {run.id}` shows how far it is")
    elif change.state == Rejected("abandoned"):
        raise Failure(f"the worktree or the branch of run {run.id} is gone, so it cannot go on", "start a new run")
    elif not change.can_go_on:
        raise UsageError(f"run {run.id} has ended", "`bus-dev flow status` lists those that can go on")
    return change


def is_handed_to_us(change: Change) -> bool:
    """Whether this process was started to work on the change."""
    worker = change.worker
    return worker is not None and worker.hands_over and worker.pid in (os.getpid(), os.getppid())


def _the_one(ledger: Ledger, workspace: Workspace, *, is_reply: bool) -> View:
    views = [one for one in unfinished(ledger) if one.run.root == str(workspace.root) and one.status != "running"]
    if not views:
        raise UsageError("no flow is waiting to go on", "a failed one goes on by its number: see `bus-dev runs`")
    if is_reply and len(views) > 1:
        names = listed(f"{one.run.id} ({one.run.command})" for one in views)
        raise UsageError(f"more than one run is waiting: {names}", "name the one: `bus-dev flow continue RUN ...`")
    return views[0]
