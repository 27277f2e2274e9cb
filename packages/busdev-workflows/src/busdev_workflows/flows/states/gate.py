"""A `gate` state, and any other question that only a person may answer."""

from __future__ import annotations

import busdev_flow as engine
from busdev_agentbridge import calling_agent
from busdev_runner import Paused, listed
from busdev_workflows.changes import events, store
from busdev_workflows.flows.flow_run import FlowRun
from busdev_workflows.flows.states.under_review import documents_under_review, work_under_review
from busdev_workflows.hints import answers_hint

ANSWERS = ("yes", "no", "cancel")


def carry_out(flow: FlowRun) -> engine.Result:
    question = engine.fill(flow.state.ask or f"Go past {flow.label}?", flow.values())
    answer = _decide(flow, f"{flow.label} ({flow.state.gate} gate)", question, about_work=True)
    if answer in ANSWERS:
        return _result(flow, answer)
    flow.progress.revise(answer)
    return engine.Result("revise")


def ask_about_dispute(flow: FlowRun, question: str) -> str:
    """One of `ANSWERS`, or what the person tells the agent. No flag passes it."""
    return _decide(flow, "the dispute", question, about_work=True)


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


def _decide(flow: FlowRun, what: str, question: str, *, about_work: bool = False) -> str:
    """The answer to this very question that `flow continue` brought, or one typed now. With neither, it pauses.

    A question `about_work` shows that work, and may be answered with a revision of it.
    """
    workspace, progress, reply = flow.run.workspace, flow.progress, flow.reply
    answer = reply.answer if reply and progress.waiting == ("gate", question) else None
    can_revise = about_work and engine.maker_of(progress.point) is not None
    reason = reply.reason if reply else None
    if answer is None:
        # Saved first: a terminal that is closed at the question leaves a paused flow.
        progress.waiting, progress.active = ("gate", question), False
        flow.save()
        try:
            if can_revise and workspace.host.interactive:
                answer, reason = _ask_about_work(flow, question)
            else:
                answer = workspace.ask(question, ANSWERS)
        finally:
            flow.look(ours=False)
        if answer is not None:
            _record(flow, events.GateAnswered(question, answer, reason or ""))
    if answer is None:
        is_unseen = can_revise and not (workspace.host.can_ask or workspace.host.unattended)
        if is_unseen and (documents := documents_under_review(workspace, progress, flow.values())):
            workspace.note(f"{flow.label} is about this:\n{documents}\n")
        raise Paused(question, answers_hint(workspace, flow.run.id, can_revise=can_revise))
    progress.waiting, progress.active, progress.allowed = None, True, reason or ""
    caller = None if workspace.host.interactive else calling_agent(workspace.env)
    flow.log(
        f"{what} answered {answer if answer in ANSWERS else 'with a revision'}"
        + f": {reason}" * bool(reason)
        + (f" ({caller}, relaying a person's decision)" if caller else ""),
        shown=bool(reason),
    )
    return answer


def _record(flow: FlowRun, answered: events.GateAnswered) -> None:
    if (change := store.find(flow.run.ledger, flow.run.id)) and change.state_name == "building":
        store.apply(flow.run.ledger, change.key, answered)


def _ask_about_work(flow: FlowRun, question: str) -> tuple[str | None, str | None]:
    """The answer and its reason. Where a failure led here, a plain yes would only meet that failure again."""
    workspace = flow.run.workspace
    can_allow = flow.state.gate == "irreversible" and flow.progress.point.failure is not None
    answer = workspace.ask(question, (*ANSWERS, *["allow"] * can_allow), detail=work_under_review(flow), free_text=True)
    if answer != "allow":
        return answer, None
    reason = workspace.ask("Why do you allow it?", (), free_text=True)
    return reason and "yes", reason
