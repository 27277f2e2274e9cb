"""Runs one flow from its checkpoint to an ending or a pause."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace

import busdev_flow as engine
import busdev_gitops as gitops
from busdev_runner import Claim, Run, StepResult, listed
from busdev_runner.events import StateEntered, StateLeft
from busdev_runner.ledger import StateEnd
from busdev_workflows.flow_call import FlowCall
from busdev_workflows.flows.after_kill import catch_up, heartbeat
from busdev_workflows.flows.flow_run import FlowRun
from busdev_workflows.flows.hidden_files import noting_hidden_files
from busdev_workflows.flows.library import read_flow
from busdev_workflows.flows.progress import Progress, stored_flow
from busdev_workflows.flows.states import agent as agent_state, gate as gate_state, run as run_state
from busdev_workflows.flows.states.held_tests import holding_tests, holds_tests

_KINDS: dict[str, Callable[[FlowRun], engine.Result | StepResult]] = {
    "agent": agent_state.carry_out,
    "gate": gate_state.carry_out,
    "run": run_state.carry_out,
}
_OUTCOMES = {"fail": "failed", "error": "failed", "cancel": "cancelled"}


def run_states(outer: Run, call: FlowCall, name: str, values: Mapping[str, str]) -> StepResult:
    """Start the flow with the key of `call`, or go on with it."""
    stored = stored_flow(outer.ledger, call.key)
    progress = stored or _begin(outer, call, name, values)
    if stored and progress.point.state == "failed" and call.retry:
        progress.point = engine.reopen(progress.point)
    flow = FlowRun(outer.in_flow(progress.claim, progress.point.vars.get("task") or outer.task), call, progress)
    if stored and progress.point.ended:
        return replace(_ending(flow), reported=True)
    flow.folder.mkdir(parents=True, exist_ok=True)
    if stored:
        catch_up(flow)
    else:
        _record_bypassed(flow, 0)
    try:
        progress.active = True
        flow.save()
        while not progress.point.ended:
            if stop := _one_state(flow):
                return stop
    finally:
        progress.active = False
        flow.save()
        if outer.claim:
            outer.claim.follow(progress.claim)
    if (result := _ending(flow)).ok:
        outer.ledger.forget("leftover", progress.leftover_key)
        # The run's last line says that it is done, and a batch lists its tasks.
        (outer.note if progress.point.state == "skipped" else outer.debug)(f"{flow.title}: {progress.point.state}")
    else:
        _remember_failure(flow)
    return outer.report(result)


def cancel_flow(flow: FlowRun) -> None:
    """End a flow that is not running, wherever it is."""
    progress = flow.progress
    flow.log(f"cancelled by a person at {flow.label}")
    _record_end(flow, _record_start(flow, flow.label), flow.label, "cancelled")
    progress.point, progress.waiting = engine.advance(progress.point, engine.Result("cancel")), None
    flow.save()
    _remember_failure(flow)


def _begin(run: Run, call: FlowCall, name: str, values: Mapping[str, str]) -> Progress:
    workspace, flags, now = run.workspace, call.flags, run.workspace.uncommitted()
    policy = engine.Policy(auto=flags.auto, approve_taste=flags.approve_taste, approved=flags.approved)
    point = engine.start(read_flow(workspace, name), values, policy)
    # What the calling flow changed is not the user's, and what a failed run of this same flow left is this one's.
    key = json.dumps([run.ledger.name_of(workspace.root), name, values], sort_keys=True)
    left = {path for path, digest in (run.ledger.fact("leftover", key) or {}).items() if now.get(path) == digest}
    callers = run.claim.ours - run.claim.theirs if run.claim else set()
    claim = Claim(seen=now, ours=left, theirs=now.keys() - left - callers, ignored=gitops.ignored(workspace.repo))
    claim.hidden = set(run.claim.hidden if run.claim else ())
    return Progress(call.key, name.removeprefix("@"), point, run.now().date().isoformat(), claim, key)


def _one_state(flow: FlowRun) -> StepResult | None:
    """Carry out the present state and move on; or give the result with which the flow stays where it is."""
    progress, label = flow.progress, flow.label
    flow.run.cancel.check()
    row = _record_start(flow, label)
    flow.run.emit(StateEntered(flow.title, label, flow.state.kind))
    try:
        with heartbeat(flow), noting_hidden_files(flow):
            try:
                while flow.run.waits and not flow.state.agent:
                    flow.run.waits.pop()()
                if holds_tests(flow):
                    result: engine.Result | StepResult = holding_tests(flow, agent_state.carry_out)
                else:
                    result = _KINDS[flow.state.kind](flow)
            except Exception as error:
                result = _after_error(flow, error)
    except BaseException as error:
        _record_end(flow, row, label, "cancelled" if flow.run.cancel() else "failed", str(error))
        raise
    finally:
        flow.look(ours=True)
    if isinstance(result, StepResult):
        _record_end(flow, row, label, result.status, result.error)
        return result
    ending = _leave(flow, row, label, _OUTCOMES.get(result.outcome, "ok"), result.output)
    if not flow.state.gate:
        progress.allowed = ""
    left = len(progress.point.history)
    progress.point = engine.advance(progress.point, result)
    progress.entered[progress.point.state] = len(progress.point.history)
    progress.waiting, progress.change, progress.invalid, progress.late = None, None, 0, []
    # If the flow goes back to this state, what its agent did before it failed still counts.
    progress.worked &= progress.point.state == "failed"
    progress.notes.append(f"{label}: {result.outcome}")
    _record_bypassed(flow, left + 1)
    # With the checkpoint, so that a state which is on record as ended is never run again.
    flow.save(ending)
    return None


def _after_error(flow: FlowRun, error: Exception) -> engine.Result | StepResult:
    """A `StepResult` is a pause or an outage, which leaves the flow in this state."""
    stop = flow.run.result_of_error(error)
    if stop.status == "paused":
        stop = replace(stop, error=f"{flow.title}: {stop.error}")
    stop = flow.run.report(stop)
    if stop.status in ("paused", "outage"):
        return stop
    # Where a state asks a question, `fail` is for the answer no; having no answer ends the flow.
    return engine.Result("error" if flow.state.save else "fail", stop.error)


def _record_start(flow: FlowRun, label: str) -> int:
    run, kind = flow.run, flow.progress.point.flow.states[label].kind
    row = {"flow": flow.progress.name, "name": label, "kind": kind, "task": run.task}
    return run.ledger.insert("states", run=run.id, started_at=run.now().timestamp(), **row)


def _record_end(flow: FlowRun, row: int, label: str, outcome: str, detail: str = "") -> None:
    flow.run.ledger.update("states", row, **_leave(flow, row, label, outcome, detail).columns)


def _leave(flow: FlowRun, row: int, label: str, outcome: str, detail: str) -> StateEnd:
    flow.run.emit(StateLeft(flow.title, label, outcome))
    return StateEnd(row, {"ended_at": flow.run.now().timestamp(), "outcome": outcome, "detail": detail[-2000:] or None})


def _record_bypassed(flow: FlowRun, since: int) -> None:
    """The states that `when` skipped, and the gates that a flag went round."""
    point = flow.progress.point
    for label, outcome in point.history[since:]:
        _record_end(flow, _record_start(flow, label), label, outcome)
        if outcome == "passed":
            flow.log(f"{label} ({point.flow.states[label].gate} gate) passed by flag")


def _remember_failure(flow: FlowRun) -> None:
    claim = flow.progress.claim
    own = {path: claim.seen[path] for path in sorted(claim.ours - claim.theirs)}
    flow.run.ledger.remember("leftover", flow.progress.leftover_key, own)
    if own and not flow.call.flags.worktree:
        # A commit that outlived a kill may have taken them since the last look.
        with suppress(gitops.GitError):
            own = {path: own[path] for path in flow.run.workspace.uncommitted().keys() & own.keys()}
        if own:
            flow.run.note(f"{flow.title}: its changes stay uncommitted: {listed(sorted(own))}")


def _ending(flow: FlowRun) -> StepResult:
    point = flow.progress.point
    if engine.ENDINGS[point.state]:
        return StepResult()
    stops = [name for name, outcome in point.history if outcome in _OUTCOMES]
    where = (f" at {stops[-1]}" if stops else "") + (f": {point.reason}" if point.reason else "")
    if point.state == "cancelled":
        return StepResult("cancelled", error=f"flow {flow.title} was cancelled{where}")
    # The driver removes a failed run's worktree, and keeps a patch.
    can_go_on = stops and not (flow.run.host.unattended and flow.call.flags.worktree)
    hint = f"fix the cause, and `bus-dev flow continue {flow.run.id}` goes on from there"
    return StepResult("failed", error=f"flow {flow.title} failed{where}", hint=hint if can_go_on else None)
