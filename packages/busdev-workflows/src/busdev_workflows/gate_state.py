"""A `gate` state, and any other question that only a person may answer."""

from __future__ import annotations

import busdev_flow as engine
from busdev_agentbridge import calling_agent
from busdev_runner.errors import Paused
from busdev_runner.text import listed
from busdev_workflows.flow_run import FlowRun

ANSWERS = ("yes", "no", "cancel")


def carry_out(flow: FlowRun) -> engine.Result:
    question = engine.fill(flow.state.ask or f"Go past {flow.label}?", flow.values())
    return _result(flow, _decide(flow, f"{flow.label} ({flow.state.gate} gate)", question))


def ask_consent(flow: FlowRun) -> engine.Result | None:
    """Settle which of the user's files a commit takes. Gives the state's result if it must not commit."""
    claim = flow.progress.claim
    while paths := set(claim.mixed) or set(claim.unsure):
        both, names = bool(claim.mixed), listed(sorted(paths), 100)
        question = (
            f"These hold your uncommitted edits as well as the flow's: {names}. Commit both?"
            if both
            else f"The flow did not make these changes, but the work may need them: {names}. Commit them too?"
        )
        answer = _decide(flow, "commit", question)
        if answer == "cancel" or (both and answer == "no"):
            return _result(flow, answer)
        claim.unsure -= paths
        if answer == "yes":
            claim.theirs -= paths
            claim.ours |= paths & claim.seen.keys()
    flow.progress.waiting = None
    return None


def _result(flow: FlowRun, answer: str) -> engine.Result:
    reply = flow.reply
    if answer == "no":
        return engine.Result("fail", (reply and reply.text) or "A person answered no.")
    return engine.Result("ok" if answer == "yes" else "cancel")


def _decide(flow: FlowRun, what: str, question: str) -> str:
    """The answer to this very question that `flow continue` brought, or one typed now. With neither, it pauses."""
    workspace, progress, reply = flow.run.workspace, flow.progress, flow.reply
    answer = reply.answer if reply and progress.waiting == ("gate", question) else None
    if answer is None:
        # Saved first: a terminal that is closed at the question leaves a paused flow.
        progress.waiting, progress.active = ("gate", question), False
        flow.save()
        try:
            answer = workspace.ask(question, ANSWERS)
        finally:
            flow.look(ours=False)
    if answer is None:
        raise Paused(question, f"`bus-dev flow continue {flow.run.id} --answer yes` (or no, or cancel)")
    progress.waiting, progress.active = None, True
    caller = None if workspace.host.interactive else calling_agent(workspace.env)
    flow.log(f"{what} answered {answer}" + (f" ({caller}, relaying a person's decision)" if caller else ""))
    return answer
