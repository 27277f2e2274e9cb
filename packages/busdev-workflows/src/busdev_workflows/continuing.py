"""`flow continue`: finds the run that is meant, and the flow in it that the reply is for."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from busdev_runner.errors import Failure, UsageError
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.ledger.records import RunRow
from busdev_runner.marks import started_by_bus_dev
from busdev_runner.result import StepResult
from busdev_runner.text import listed
from busdev_runner.workspace import Workspace
from busdev_workflows import gate_state
from busdev_workflows.deliveries import ANSWER
from busdev_workflows.flow_call import FlowCall, Reply
from busdev_workflows.launch import resume
from busdev_workflows.launches import stored_launch, unfinished_runs
from busdev_workflows.progress import stored_flows


def continue_run(
    workspace: Workspace,
    run_id: int | None = None,
    answer: str | None = None,
    text: str | None = None,
    *,
    caller: FlowCall | None = None,
    as_json: bool = False,
) -> StepResult:
    """Go on after a pause, a crash or a failure. `answer` is for a gate; `text` is a state's answer, or a reason."""
    if answer is not None and (answer := answer.lower()) not in gate_state.ANSWERS:
        raise UsageError(f'"{answer}" is not an answer', "use yes, no or cancel")
    ledger = Ledger.of(workspace.repo)
    run = (
        ledger.run(run_id) if run_id else _the_one(ledger, workspace, answering=answer is not None or text is not None)
    )
    if (launch := stored_launch(ledger, run.id)) is None:
        if run.state in ("killed", "cancelled") and not ledger.steps(run.id):
            message = f"run {run.id} ({run.command}) was stopped before it had done anything"
            raise UsageError(message, "give its command again")
        raise UsageError(
            f"run {run.id} ({run.command}) is not a flow", "`bus-dev flow status` lists those that can go on"
        )
    if run.state == "running":
        raise Failure(f"run {run.id} is still running", f"`bus-dev runs show {run.id}` shows how far it is")
    flows = stored_flows(ledger, run.id)
    states = {flow.point.state for flow in flows}
    is_rejected = ledger.fact(ANSWER, str(run.id)) == "rejected"
    if is_rejected or launch.ended == 0 or (launch.ended and "cancelled" in states and "failed" not in states):
        raise UsageError(f"run {run.id} has ended", "`bus-dev flow status` lists those that can go on")
    # With several paused tasks, the reply is for the first.
    target = next((flow for flow in flows if flow.waiting), None)
    at_gate = target is not None and target.waiting is not None and target.waiting[0] == "gate"
    if answer and started_by_bus_dev(workspace.env):
        raise Failure("an agent that bus-dev started may not answer a gate", "say so in your answer; a person decides")
    if answer in ("yes", "no") and not at_gate:
        raise UsageError(f"run {run.id} is not waiting at a gate", f"`bus-dev flow continue {run.id}` goes on with it")
    reply = Reply(target.key, len(target.point.history), answer, text) if target else Reply("", 0, answer, text)
    if not Path(run.root).is_dir():
        raise Failure(f"run {run.id} was started in {run.root}, which is gone", "run the flow again")
    ledger.forget(ANSWER, str(run.id))  # One that a stop cut short is not given again after this.
    call = replace(caller or FlowCall(), reply=reply)
    return resume(workspace.module_at(Path(run.root)).required(), run.id, launch, call, as_json=as_json)


def _the_one(ledger: Ledger, workspace: Workspace, *, answering: bool) -> RunRow:
    runs = [run for run in unfinished_runs(ledger) if run.root == str(workspace.root) and run.state != "running"]
    if not runs:
        raise UsageError("no flow is waiting to go on", "a failed one goes on by its number: see `bus-dev runs`")
    if answering and len(runs) > 1:
        names = listed(f"{run.id} ({run.command})" for run in runs)
        raise UsageError(f"more than one run is waiting: {names}", "name the one: `bus-dev flow continue RUN ...`")
    return runs[0]
