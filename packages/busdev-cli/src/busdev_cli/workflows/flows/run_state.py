"""A `run` state: a bus-dev command line, which may be another flow."""

from __future__ import annotations

import io
from contextlib import suppress
from dataclasses import replace

import busdev_flow as engine
from busdev_cli.errors import Paused
from busdev_cli.invocation import Execute
from busdev_cli.streams import Tail, send, writer
from busdev_cli.text import plain
from busdev_cli.workflows.flows import gate_state
from busdev_cli.workflows.flows.progress import FlowRun
from busdev_cli.workflows.flows.saving import InvalidAnswer, save_answer


def carry_out(flow: FlowRun, execute: Execute) -> engine.Result:
    claim, session = flow.progress.claim, flow.within.session
    while True:
        if claim.asked and (refusal := gate_state.ask_consent(flow)):
            return refusal
        code, answer, output = _execute(flow, execute)
        if code and session.paused_below(_inner_key(flow)):
            raise Paused(code=code)
        if not claim.asked:
            break
    if code and session.cancelled_below(_inner_key(flow)):
        return engine.Result("cancel")
    if code == 0:
        return save_answer(flow, answer) if flow.state.save else engine.Result("ok")
    saved = {}
    with suppress(InvalidAnswer):  # A command that fails may still have reported, as `task verify` does.
        saved = dict(save_answer(flow, answer).saved) if flow.state.save else {}
    return engine.Result("fail", output, saved)


def _inner_key(flow: FlowRun) -> str:
    return f"{flow.progress.key}/{flow.progress.entered.get(flow.label, 0):03}-{flow.label}"


def _execute(flow: FlowRun, execute: Execute) -> tuple[int, str, str]:
    """The command's exit code, its standard output if that is saved, and the end of all its output."""
    inv, point = flow.run.inv, flow.progress.point
    words = engine.command_line(str(flow.state.run), flow.values())
    tail, answer = Tail(), io.StringIO()
    stdout = tail.tee(answer if flow.state.save else inv.stdout)
    stderr = writer(tail.add) if inv.options.quiet else tail.tee(inv.stderr)
    if point.failure:
        log = flow.folder / "failure.log"
        log.write_bytes(point.failure[1].encode(errors="replace"))
        inv = inv.with_env(BUS_DEV_FAILURE_LOG=str(log))
    within = replace(flow.within, key=_inner_key(flow))
    options = replace(inv.options, format="text", quiet=False, message=None)
    code = execute(words, replace(inv, stdout=stdout, stderr=stderr, options=options, within=within))
    if code:  # A command that succeeded as the signal came must not be repeated.
        inv.cancel.check()
    if code and inv.options.quiet:
        send(inv.stderr, tail.text)
    return code, answer.getvalue(), plain(tail.text)
