"""A person's three answers to a run. Each can be given again after a kill, and then finishes its job."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import busdev_flow as engine
import busdev_gitops as gitops
from busdev_runner import Failure, StepResult, UsageError, Workspace, one_line
from busdev_runner.agents import Attachment, keep_attachments
from busdev_runner.ledger import Ledger
from busdev_runner.tasks import open_store
from busdev_workflows.building.advance import claim, holding
from busdev_workflows.building.running import drop, resume, start
from busdev_workflows.changes import events, model, store
from busdev_workflows.changes.branches import tip_of
from busdev_workflows.changes.model import Change
from busdev_workflows.changes.observe import refresh
from busdev_workflows.changes.outcome import outcome_data, outcome_of
from busdev_workflows.changes.reconcile import reconcile
from busdev_workflows.changes.view import View, stack_of, view_of
from busdev_workflows.commands.accepting import land_branches
from busdev_workflows.commands.choosing import delivered_runs, meant_run, workspace_of
from busdev_workflows.commands.do import change_on_branch, required_text
from busdev_workflows.commands.stopping import stop_process
from busdev_workflows.flow_call import FlowCall, FlowFlags, Reply
from busdev_workflows.flows.progress import Progress, stored_flow
from busdev_workflows.hints import command, refuse_agents

_WORDS = {
    "running": "is still running",
    "waiting": "waits at a gate",
    "stopped": "is stopped before its end",
    "failed": "has failed",
    "cancelled": "was cancelled",
    "delivered": "waits on its branch",
    "landed": "has landed already",
}


def accept(
    workspace: Workspace,
    run_id: int | None = None,
    *,
    reason: str | None = None,
    stamp: str | None = None,
    onto: str | None = None,
) -> StepResult:
    """Land a delivered branch, or say yes at a gate. A `reason` overrules a review, or allows what made it PARTIAL."""
    reason = None if reason is None else required_text(reason, "the reason")
    call = FlowCall()
    if onto is not None and tip_of(workspace, onto) is None:
        raise UsageError(f"there is no local branch {onto}", "`git branch` lists them")
    with _answering(workspace, run_id, "accept", stamp, reason, retargets=onto is not None) as (there, view, change):
        ledger = view.ledger
        flow = _flow_of(view)
        # A kill came after this same answer had done its job. One that overruled something never meant "land it".
        if change.has_ended or (reason and view.status == "delivered"):
            reconcile(there, change)
            return outcome_of(there, change.id)
        if onto is not None:
            change = store.apply(ledger, change.key, events.BaseChanged(onto))
        if change.has_waiting_branch and not view.accept_goes_on:
            return land_branches(there, [_without_revision(there, change)])[0]
        if flow and view.has_failed_review:
            flow.point = engine.overrule(flow.point)
            flow.overrule_findings(one_line(reason or ""))
            flow.entered[flow.point.state] = len(flow.point.history)
            flow.notes.append(f"the review was overruled by {open_store(there).actor.decide('overrule')}: {reason}")
            flow.save(ledger)
        elif flow and flow.waiting:
            call = replace(call, reply=Reply(flow.key, len(flow.point.history), "yes", None, reason))
        return outcome_of(there, change.id, resume(there, change, events.Resumed("yes", reason or ""), call))


def accept_several(workspace: Workspace, run_ids: Sequence[int] | None, stamps: Sequence[str] = ()) -> StepResult:
    """Land delivered branches together. With None, all that wait in this module. `stamps` has one for each run."""
    if stamps and len(stamps) != len(run_ids or ()):
        raise UsageError("--stamp needs one stamp for each run", "join them with commas, in the order of the runs")
    stamp_of = dict(zip(run_ids or (), stamps, strict=False))
    refuse_agents(workspace, "accept a run")
    refresh(workspace)
    ledger = Ledger.of(workspace.repo)
    runs = sorted(set(delivered_runs(workspace) if run_ids is None else run_ids))
    if run_ids is None:
        blocked = [run for run in runs if not set(stack_of(view_of(ledger, ledger.run(run)))) <= set(runs)]
        for run in blocked:
            workspace.note(f"run {run} is left out, since a run that it builds on cannot land yet")
        runs = [run for run in runs if run not in blocked]
    if not runs:
        raise UsageError("no branch waits for `accept`", f"`{command(workspace, 'status')}` shows what there is")
    views = [view_of(ledger, ledger.run(run)) for run in runs]
    for view in views:
        view.require_stamp(stamp_of.get(view.run.id))
        if view.status != "delivered" or view.change is None or view.change.module != workspace.scope:
            hint = f"answer it by itself: `{command(workspace, 'accept', view.run.id)}`"
            raise UsageError(f"run {view.run.id} has no branch of this module that waits", hint)
        _require_fit(workspace, view, "accept", None, together=runs)
    with ExitStack() as stack:
        changes = []
        for change in (view.change for view in views if view.change):
            changes.append(claim(ledger, change, store.this_process("accept"), version=change.version))
            stack.enter_context(holding(workspace, change.key))
        results = land_branches(workspace, changes)
    refresh(workspace)
    for result in results:
        workspace.report(replace(result, text="", data=None))
    lines = [f"run {run}: {result.text.strip() or 'not landed'}" for run, result in zip(runs, results, strict=True)]
    worst = max((result.exit_code for result in results), key=lambda code: (code == 1, code))
    data = {"runs": [result.data for result in results]}
    return StepResult("failed" if worst else "ok", "\n".join(lines), data, code=worst)


def _without_revision(workspace: Workspace, change: Change) -> Change:
    if not change.can_go_on:
        return change
    change = store.apply(Ledger.of(workspace.repo), change.key, events.RevisionDropped())
    for line in reconcile(workspace, change):
        workspace.note(f"the unfinished revision is left out: {line}")
    return change


def revise(
    workspace: Workspace,
    text: str,
    run_id: int | None = None,
    *,
    stamp: str | None = None,
    attach: Sequence[Attachment] = (),
) -> StepResult:
    """Have the agent that made a run's work go on with `text`, which may be the answer to its question."""
    text = required_text(text, "the revision")
    call = FlowCall(catches_up=True)
    with _answering(workspace, run_id, "revise", stamp) as (there, view, change):
        flow = _flow_of(view)
        keep_attachments(view.ledger.run_folder(change.id), attach)
        if flow and view.question:
            call = replace(call, reply=flow.reply_with(text))
            return outcome_of(there, change.id, resume(there, change, events.Resumed(text), call))
        if flow and view.change and _is_repeated(view.change, flow, text):
            if not change.can_go_on:
                return outcome_of(there, change.id)
            return outcome_of(there, change.id, resume(there, change, events.Resumed(), call))
        maker = engine.maker_of(flow.point) if flow else None
        only_thinks = flow is None or maker is None or bool(flow.point.flow.states[maker].save)
        if change.has_waiting_branch and not change.can_go_on and (only_thinks or change.request.tasks):
            # Its own flow has closed its tasks, or only thinks: the change is made as `do` would make it.
            return change_on_branch(there, change, text, attach)
        assert flow
        if flow.point.state != maker:
            flow.point = engine.revise(flow.point)
            flow.forget_visit()
        if not change.can_go_on:
            flow.release_tests()
        flow.waiting = None
        flow.revise(text)
        if change.work and flow.point.vars.get("start") and change.work.start != change.work.origin:
            flow.point.vars["start"] = change.work.start  # The branch has taken in its base since.
        flow.save(view.ledger)
        return outcome_of(there, change.id, resume(there, change, events.Revised(text), call))


def _is_repeated(change: Change, flow: Progress, text: str) -> bool:
    """Whether a kill has cut short this same revision, or this same reply to a question."""
    is_revision = flow.revisions[-1:] == [text] and change.request.revisions[-1:] == (text,)
    is_reply = [reply for _, reply in flow.replies[-1:]] == [text]
    return change.unfinished_answer == "revise" and (is_revision or is_reply)


def reject(workspace: Workspace, run_id: int | None = None, *, stamp: str | None = None) -> StepResult:
    """Cancel a run and remove its branch, keeping a patch; or revert what has landed."""
    with _answering(workspace, run_id, "reject", stamp) as (there, view, change):
        ledger = view.ledger
        if isinstance(change.state, model.Landed):
            result = _revert(there, change)
        elif isinstance(change.state, model.Reverted):  # A kill came after this same answer had done its job.
            result = StepResult(text=f"run {change.id} is reverted")
        else:
            result = StepResult(text="\n".join([f"run {change.id} is rejected", *drop(there, change)]))
    return replace(result, data=outcome_data(view_of(ledger, ledger.run(change.id))))


def _revert(workspace: Workspace, landed: Change) -> StepResult:
    ledger = Ledger.of(workspace.repo)
    _drop_reverts(workspace, landed)
    request = model.Request("", flags=FlowFlags(worktree=True), deliver="merge", reverts=landed.id)
    result = start(workspace, f"reject {landed.id}", request)
    _drop_reverts(workspace, landed)
    state = store.get(ledger, landed.key).state
    base = landed.base or "HEAD"
    if isinstance(state, model.Reverted):
        return StepResult(text=f"reverted run {landed.id} on {base} with {state.by[:7]}")
    if not result.ok:
        return result
    store.apply(ledger, landed.key, events.WorkReverted(""))
    return StepResult(text=f"the work of run {landed.id} is not on {base}, so there is nothing to revert")


def _drop_reverts(workspace: Workspace, landed: Change) -> None:
    """A revert that did not land is not kept: `reject` makes it again at no cost."""
    ledger = Ledger.of(workspace.repo)
    for change in store.open_changes(ledger):
        if change.request.reverts == landed.id and change.worker is None:
            reconcile(workspace, store.apply(ledger, change.key, events.Dropped()))


@contextmanager
def _answering(
    workspace: Workspace,
    run_id: int | None,
    answer: str,
    stamp: str | None,
    reason: str | None = None,
    *,
    retargets: bool = False,
) -> Iterator[tuple[Workspace, View, Change]]:
    """The run's own workspace, the view that was answered, and the claimed change. A refusal changes nothing."""
    refuse_agents(workspace, f"{answer} a run")
    view = meant_run(workspace, run_id, answer)
    ledger = view.ledger
    there = workspace_of(workspace, view)
    view.require_stamp(stamp)
    _require_fit(there, view, answer, reason, retargets=retargets)
    if view.status == "running":
        stop_process(there, view)
        refresh(there)
        view = view_of(ledger, ledger.run(view.run.id))
        # Our own stop changes the stamp. Only a landing just before it makes the answer one for another state.
        view.require_stamp(stamp if view.status == "landed" else None)
        _require_fit(there, view, answer, reason)
    assert view.change
    change = claim(ledger, view.change, store.this_process(answer), version=view.change.version)
    with holding(there, change.key):
        yield there, view, change
    refresh(there)  # Changes that are stacked on this one follow it.


def _require_fit(
    workspace: Workspace,
    view: View,
    answer: str,
    reason: str | None,
    *,
    together: Sequence[int] = (),
    retargets: bool = False,
) -> None:
    run = view.run.id
    change = view.change
    is_too_late = answer == "revise" and change is not None and change.has_ended
    if (
        change
        and change.unfinished_answer == answer
        and not (is_too_late or view.takes_reason or view.state == "failed")
    ):
        return  # A kill cut this same answer short.
    if change is None or not (answer in view.answers or (retargets and change.refusal)):
        others = " or ".join(f"`{command(workspace, other, run)}`" for other in view.answers)
        why = _WORDS.get(view.status if view.answers else "", "has ended, and nothing of it waits")
        if view.question:
            why = "waits for an answer to its agent"
        if answer == "revise" and change and not change.has_ended:
            why = "has no agent's work to revise"
        raise UsageError(f"run {run} cannot take `{answer}`: it {why}", f"it takes {others}" if others else None)
    if change.has_waiting_branch:
        _require_free_branch(workspace, view, change, answer)
    if answer != "accept":
        return
    if view.status == "delivered" and change.parent and change.parent not in together and not retargets:
        hint = f"accept from the bottom of the stack: `{command(workspace, 'accept', *stack_of(view))}`"
        raise UsageError(f"run {run} builds on run {change.parent}, which has not landed", hint)
    if reason and not view.takes_reason:
        raise UsageError(f"run {run} has nothing to overrule, so the reason would be ignored", "leave --reason out")
    if view.has_failed_review and not reason:
        hint = f"`{command(workspace, 'accept', run)} --reason TEXT` overrules the reviewer"
        raise UsageError(f"run {run} failed its review, so accepting it needs a reason", hint)


def _require_free_branch(workspace: Workspace, view: View, change: Change, answer: str) -> None:
    # It would deliver the branch anew, with this run's commits in it.
    if other := view.reviser:
        hint = f"let it finish, or drop its work with `{command(workspace, 'reject', other)}`"
        raise UsageError(f"run {other} has unfinished work for {change.branch}", hint)
    if answer == "reject" and (checkout := gitops.checkout_of(workspace.repo, change.branch)):
        raise Failure(f"{change.branch} is checked out in {checkout.root}", "switch to another branch there first")


def _flow_of(view: View) -> Progress | None:
    return stored_flow(view.ledger, view.flow.key) if view.flow else None
