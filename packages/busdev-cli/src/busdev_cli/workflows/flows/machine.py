"""Runs one flow from its checkpoint to an ending or a pause."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import replace

import busdev_flow as engine
import busdev_gitops as gitops
from busdev_cli.claim import Claim
from busdev_cli.errors import Failure, Paused, exit_code
from busdev_cli.state.run import Run
from busdev_cli.text import listed
from busdev_cli.within import Within
from busdev_cli.workflows.flows import agent_state, gate_state, run_state
from busdev_cli.workflows.flows.absence import catch_up, heartbeat
from busdev_cli.workflows.flows.library import Cli, read_flow
from busdev_cli.workflows.flows.progress import FlowRun, Progress


def run_flow(run: Run, outer: Within, name: str, values: Mapping[str, str], cli: Cli) -> int:
    """Start the flow with the key of `outer`, or go on with it, and give its exit code."""
    stored = run.ledger.fact("checkpoint", outer.key)
    progress = Progress.load(stored) if stored else _begin(run, outer, name, values)
    if stored and progress.point.state == "failed" and outer.session.retry:
        progress.point = engine.reopen(progress.point)
    within = replace(outer, claim=progress.claim, task=progress.point.vars.get("task") or outer.task)
    flow = FlowRun(replace(run, inv=replace(run.inv, within=within)), within, progress)
    if stored and progress.point.ended:
        return _exit_code(flow)
    flow.folder.mkdir(parents=True, exist_ok=True)
    catch_up(flow)
    try:
        while not progress.point.ended:
            if (code := _one_state(flow, cli)) is not None:
                return code
    finally:
        progress.active = False
        flow.save()
        if outer.claim:
            outer.claim.follow(progress.claim)
    _report_ending(flow)
    return _exit_code(flow)


def cancel_flow(flow: FlowRun) -> None:
    """End a flow that is not running, wherever it is."""
    progress = flow.progress
    flow.log(f"cancelled by a person at {flow.label}")
    progress.point, progress.waiting = engine.advance(progress.point, engine.Result("cancel")), None
    flow.save()
    _bequeath(flow)


def _begin(run: Run, outer: Within, name: str, values: Mapping[str, str]) -> Progress:
    flags, now = outer.flags, run.module.uncommitted()
    policy = engine.Policy(auto=flags.auto, approve_taste=flags.approve_taste, approved=flags.approved)
    point = engine.start(read_flow(run.module, name), values, policy)
    # What the calling flow changed is not the user's, and what a failed run of this same flow left is this one's.
    heir = json.dumps([str(run.module.root), name, values], sort_keys=True)
    left = {path for path, digest in (run.ledger.fact("leftover", heir) or {}).items() if now.get(path) == digest}
    callers = outer.claim.ours - outer.claim.theirs if outer.claim else set()
    claim = Claim(seen=now, ours=left, theirs=now.keys() - left - callers, ignored=gitops.ignored(run.module.repo))
    return Progress(outer.key, name.removeprefix("@"), point, run.inv.clock.now().date().isoformat(), claim, heir)


def _one_state(flow: FlowRun, cli: Cli) -> int | None:
    """Carry out the present state and move on; or give the exit code with which the flow stays where it is."""
    progress, inv, session = flow.progress, flow.run.inv, flow.within.session
    inv.cancel.check()
    progress.active = True
    flow.save()
    try:
        with heartbeat(flow):
            result = _carry_out(flow, cli)
    except Paused as pause:
        session.paused.add(progress.key)
        if str(pause):
            inv.error(Paused(f"{flow.title}: {pause}", pause.hint, code=pause.code))
        return pause.code
    finally:
        flow.look(ours=True)
    if session.outage and result.outcome != "ok":
        return 1
    label, left = flow.label, len(progress.point.history)
    progress.point = engine.advance(progress.point, result)
    progress.entered[progress.point.state] = len(progress.point.history)
    progress.waiting, progress.change, progress.invalid, progress.late = None, None, 0, []
    # If the flow goes back to this state, what its agent did before it failed still counts.
    progress.worked &= progress.point.state == "failed"
    progress.notes.append(f"{label}: {result.outcome}")
    for name, outcome in progress.point.history[left + 1 :]:
        if outcome == "passed":
            flow.log(f"{name} ({progress.point.flow.states[name].gate} gate) passed by flag")
    return None


def _carry_out(flow: FlowRun, cli: Cli) -> engine.Result:
    state = flow.state
    try:
        if state.gate:
            return gate_state.carry_out(flow)
        if state.agent:
            return agent_state.carry_out(flow)
        flow.run.inv.note(f"{flow.title}: {flow.label}")
        return run_state.carry_out(flow, cli.execute)
    except Exception as error:
        if isinstance(error, Paused) or flow.run.inv.cancel() or exit_code(error) is None:
            raise
        flow.run.inv.error(error)
        # Where a state asks a question, `fail` is for the answer no; having no answer ends the flow.
        return engine.Result("error" if state.save else "fail", str(error))


def _exit_code(flow: FlowRun) -> int:
    if flow.progress.point.state == "cancelled":
        flow.within.session.cancelled.add(flow.progress.key)
    return int(not engine.ENDINGS[flow.progress.point.state])


def _bequeath(flow: FlowRun) -> None:
    claim = flow.progress.claim
    own = {path: claim.seen[path] for path in sorted(claim.ours - claim.theirs)}
    flow.run.ledger.remember("leftover", flow.progress.heir, own)
    if own and not flow.within.flags.worktree:
        flow.run.inv.note(f"{flow.title}: its changes stay uncommitted: {listed(own)}")


def _report_ending(flow: FlowRun) -> None:
    point, inv = flow.progress.point, flow.run.inv
    if engine.ENDINGS[point.state]:
        flow.run.ledger.forget("leftover", flow.progress.heir)
        inv.note(f"{flow.title}: {point.state}")
        return
    _bequeath(flow)
    stops = [name for name, outcome in point.history if outcome in ("fail", "error", "cancel")]
    where = (f" at {stops[-1]}" if stops else "") + (f": {point.reason}" if point.reason else "")
    if point.state == "cancelled":
        inv.error(Failure(f"flow {flow.title} was cancelled{where}"))
    else:
        hint = f"mend the cause, and `bus-dev flow continue {flow.run.id}` goes on from there"
        inv.error(Failure(f"flow {flow.title} failed{where}", hint if stops else None))
