"""A `gate` state, and any other question that only a person may answer."""

from __future__ import annotations

import busdev_flow as engine
from busdev_agentbridge import calling_agent
from busdev_cli.errors import Paused
from busdev_cli.services.claims import uncommitted
from busdev_cli.workflows.flows.progress import FlowRun

ANSWERS = ("yes", "no", "cancel")


def carry_out(flow: FlowRun) -> engine.Result:
    question = engine.fill(flow.state.ask or f"Go past {flow.label}?", flow.values())
    return result_of(flow, decide(flow, f"{flow.label} ({flow.state.gate} gate)", question))


def result_of(flow: FlowRun, answer: str) -> engine.Result:
    reply = flow.reply
    if answer == "no":
        return engine.Result("fail", (reply and reply.text) or "A person answered no.")
    return engine.Result("ok" if answer == "yes" else "cancel")


def decide(flow: FlowRun, what: str, question: str) -> str:
    """The answer that `flow continue` brought or that is typed now. With neither, the flow pauses."""
    inv, progress, reply = flow.run.inv, flow.progress, flow.reply
    answer = reply.answer if reply and progress.waiting else None
    if answer is None:
        # Saved first: a terminal that is closed at the question leaves a paused flow.
        progress.waiting, progress.active = ("gate", question), False
        flow.save()
        answer = inv.ask(question, ANSWERS) if inv.interactive else None
        progress.claim.observe(uncommitted(flow.run.module), ours=False)
    if answer is None:
        raise Paused(f"{what}: {question}", f"`bus-dev flow continue {flow.run.id} --answer yes` (or no, or cancel)")
    progress.waiting = None
    caller = None if inv.interactive else calling_agent(inv.env)
    flow.log(f"{what} answered {answer}" + (f" ({caller}, relaying a person's decision)" if caller else ""))
    return answer
