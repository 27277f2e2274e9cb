"""A `run` state: a registered step, which may be another flow, or else a command line."""

from __future__ import annotations

import io
from contextlib import suppress
from dataclasses import replace
from functools import partial

import busdev_flow as engine
from busdev_runner import StepResult, Tail, UsageError, plain
from busdev_workflows.changes import store
from busdev_workflows.flow_call import FlowCall, at_place
from busdev_workflows.flows.flow_run import FlowRun
from busdev_workflows.flows.run_line import filled_words, parse_line
from busdev_workflows.flows.states import gate as gate_state
from busdev_workflows.flows.states.saving import InvalidAnswer, save_answer


def carry_out(flow: FlowRun) -> engine.Result | StepResult:
    inner = flow.call.below(f"{flow.progress.entered.get(flow.label, 0):03}-{flow.label}")
    inner = replace(inner, allowed=flow.progress.allowed or None)
    # The only question that such a state waits at is for consent to commit.
    must_ask = flow.progress.waiting is not None
    while True:
        if must_ask and (refusal := gate_state.ask_consent(flow)):
            return refusal
        result = _run(flow, inner)
        if not (must_ask := result.needs_consent):
            break
    if result.ok:
        return save_answer(flow, result.text) if flow.state.save else engine.Result("ok")
    # A flow that `each` started in another module is a run of its own, and we cannot go on with it.
    is_ours = result.status in ("paused", "cancelled") and store.find(flow.run.ledger, inner.key)
    is_step = result.status == "paused" and parse_line(flow.run.workspace, str(flow.state.run))
    if result.status == "outage" or (result.status == "paused" and (is_ours or is_step)):
        return replace(result, text="")
    if is_ours:
        return engine.Result("cancel")
    saved = {}
    with suppress(InvalidAnswer):  # A step that fails may still have reported, as `task verify` does.
        saved = dict(save_answer(flow, result.text).saved) if flow.state.save else {}
    return engine.Result("fail", result.output, saved, refused=result.refused)


def _run(flow: FlowRun, inner: FlowCall) -> StepResult:
    """Its result, with its standard output as the text if that is saved, and the end of all its output."""
    tail, answer, line = Tail(), io.StringIO(), str(flow.state.run)
    host = flow.run.host.with_results_to(answer.write) if flow.state.save else flow.run.host
    workspace = at_place(flow.run.workspace.with_host(host.copying_to(tail)), inner)
    if failure := flow.progress.point.failure:
        log = flow.folder / "failure.log"
        log.write_bytes(failure[1].encode(errors="replace"))
        workspace = workspace.with_env(BUS_DEV_FAILURE_LOG=str(log))
    if call := parse_line(workspace, line):
        result = workspace.result_of(partial(call.run, workspace, flow.values()), as_json=call.as_json)
    elif host.command_line:
        result = host.command_line.run(filled_words(line, flow.values()), workspace)
    else:
        raise UsageError(f"`{line}` names no registered step", "run this flow with `bus-dev flow run`")
    if not result.ok:  # A step that succeeded as the signal came must not be repeated.
        flow.run.cancel.check()
    return replace(result, text=answer.getvalue(), output=plain(tail.text))
