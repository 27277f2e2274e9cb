"""A person's three answers to a run. Each can be given again after a kill, and then finishes its job."""

from __future__ import annotations

import shlex
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import busdev_flow as engine
import busdev_gitops as gitops
from busdev_lock import try_lock
from busdev_runner.checkouts import tear_down
from busdev_runner.errors import Failure, UsageError
from busdev_runner.host import ignore
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.result import StepResult
from busdev_runner.task_store import open_store
from busdev_runner.workspace import Workspace
from busdev_workflows.branches import PREFIX, other_runs_for, tip_of
from busdev_workflows.changes import change_on_branch, required_text
from busdev_workflows.deliveries import ANSWER
from busdev_workflows.delivering import finish_landing, land_delivery
from busdev_workflows.flow_call import FlowCall, Reply
from busdev_workflows.hints import command
from busdev_workflows.launch import resume
from busdev_workflows.launches import Launch
from busdev_workflows.outcome import outcome_data, outcome_of
from busdev_workflows.progress import Progress, stored_flow
from busdev_workflows.reverting import revert_run
from busdev_workflows.stamps import require_stamp, stamp_of
from busdev_workflows.standing import Standing, meant_run, standing_of, work_branches
from busdev_workflows.stopping import refuse_agents, stop_process

_WORDS = {
    "running": "is still running",
    "gate": "waits at a gate",
    "review": "failed its review",
    "stopped": "is stopped before its end",
    "failed": "has failed",
    "kept": "was cancelled",
    "delivered": "waits on its branch",
    "landed": "has landed already",
    "closed": "has ended, and nothing of it waits",
}


def accept(
    workspace: Workspace,
    run_id: int | None = None,
    *,
    reason: str | None = None,
    stamp: str | None = None,
    caller: FlowCall | None = None,
) -> StepResult:
    """Land a delivered branch, or say yes at a gate. A `reason` overrules a review, or allows what made it PARTIAL."""
    reason = None if reason is None else required_text(reason, "the reason")
    with _answering(workspace, run_id, "accept", stamp, reason) as (there, standing):
        ledger, flow, call = Ledger.of(there.repo), _flow_of(there, standing), caller or FlowCall()
        drops_revision = (
            standing.kind in ("stopped", "failed") and standing.has_earlier_branch and standing.answering != "accept"
        )
        if drops_revision and standing.launch:
            for line in _discard(there, standing.run.id, standing.launch, work_branches(there, standing.launch)):
                there.note(f"the unfinished revision is left out: {line}")
            replace(standing.launch, ended=0).save(ledger, str(standing.run.id))
        if (standing.kind == "delivered" or drops_revision) and standing.delivery:
            land_delivery(there, standing.delivery)
            return outcome_of(there, standing.run.id)
        if standing.kind in ("landed", "closed"):  # A kill came after this same answer had done its job.
            if standing.kind == "landed" and standing.delivery:
                finish_landing(there, standing.delivery)
            return outcome_of(there, standing.run.id)
        if flow and standing.kind == "review":
            flow.point = engine.overrule(flow.point)
            flow.entered[flow.point.state] = len(flow.point.history)
            flow.notes.append(f"the review was overruled by {open_store(there).actor.decide('overrule')}: {reason}")
            flow.save(ledger)
        elif flow and standing.kind == "gate":
            call = replace(call, reply=Reply(flow.key, len(flow.point.history), "yes", None, reason))
        return _go_on(there, standing, call)


def revise(
    workspace: Workspace,
    text: str,
    run_id: int | None = None,
    *,
    stamp: str | None = None,
    caller: FlowCall | None = None,
) -> StepResult:
    """Have the agent that made a run's work go on with `text`."""
    text = required_text(text, "the revision")
    with _answering(workspace, run_id, "revise", stamp) as (there, standing):
        flow, launch = _flow_of(there, standing), standing.launch
        maker = engine.maker_of(flow.point) if flow else None
        only_thinks = flow is None or maker is None or bool(flow.point.flow.states[maker].save)
        if standing.delivery and standing.kind == "delivered" and (only_thinks or (launch and launch.tasks)):
            # Its own flow has closed its tasks, or only thinks: the change is made as `do` would make it.
            return change_on_branch(there, standing.delivery, text, caller)
        assert flow and launch
        if standing.answering == "revise" and flow.revisions[-1:] == [text]:  # It has this text already.
            return (
                outcome_of(there, standing.run.id)
                if launch.ended == 0
                else _go_on(there, standing, caller or FlowCall())
            )
        if flow.point.state != maker:
            flow.point = engine.revise(flow.point)
            flow.change, flow.worked, flow.invalid, flow.late = None, False, 0, []
        flow.waiting = None
        flow.revise(text)
        if standing.kind == "delivered":
            launch.base = None  # Its worktree is made anew, from the branch as it is now.
        ledger, ended = Ledger.of(there.repo), launch.ended
        # In this order, a kill in between leaves a run that is stopped, and not one that seems delivered.
        launch.verified = launch.ended = None
        launch.save(ledger, str(standing.run.id))
        flow.save(ledger)
        launch.ended = ended
        return _go_on(there, standing, caller or FlowCall())


def reject(workspace: Workspace, run_id: int | None = None, *, stamp: str | None = None) -> StepResult:
    """Cancel a run and remove its branch, keeping a patch; or revert what has landed."""
    with _answering(workspace, run_id, "reject", stamp) as (there, standing):
        ledger, launch, run = Ledger.of(there.repo), standing.launch, standing.run.id
        assert launch
        if standing.kind == "landed":
            text = revert_run(there, standing)
        else:
            if standing.kind in ("gate", "stopped", "failed", "review"):
                # Its advice on the worktree would be out of date at once.
                quiet = there.with_host(there.host.sending_to(ignore)) if launch.flags.worktree else there
                resume(quiet, run, launch, FlowCall(reply=Reply("", 0, "cancel", None)))
            # A branch that it only meant to go on with is another run's, and stays.
            own = standing.delivery if standing.delivery and standing.delivery.status == "waiting" else None
            branches = [*work_branches(there, launch), *(there.repo.branches(own.branch) if own else ())]
            text = "\n".join([f"run {run} is rejected", *_discard(there, run, launch, branches)])
        if standing.delivery and standing.delivery.status != "continued":
            replace(standing.delivery, status="rejected").save(ledger)
        ledger.remember(ANSWER, str(run), "rejected")
        return StepResult(text=text, data={**outcome_data(there, run), "status": "rejected"})


@contextmanager
def _answering(
    workspace: Workspace, run_id: int | None, answer: str, stamp: str | None, reason: str | None = None
) -> Iterator[tuple[Workspace, Standing]]:
    """The run's own workspace and its standing, if it can take the answer. Nothing has changed if this raises."""
    refuse_agents(workspace, f"{answer} a run")
    ledger, run = Ledger.of(workspace.repo), meant_run(workspace, run_id, answer).run
    if not Path(run.root).is_dir():
        raise Failure(f"run {run.id} was started in {run.root}, which is gone", "run it again")
    there = workspace.module_at(Path(run.root)).required()
    standing = standing_of(there, run)
    if standing.launch:  # An answer may run the checks on its agents' work again.
        there = there.with_options(sandbox=there.options.sandbox or standing.launch.options.sandbox)
    require_stamp(there, standing, stamp)
    _require_fit(there, standing, answer, reason)
    if standing.kind == "running":
        stop_process(there, run)
        stamp = stamp and _stamp_once_stopped(there, run.id, stamp)
    with _only_answer(ledger, run.id, patience=5 if standing.kind == "running" else 0):
        standing = standing_of(there, ledger.run(run.id))
        if standing.kind == "running":
            raise Failure(f"run {run.id} has been started again meanwhile", "answer again")
        require_stamp(there, standing, stamp)
        _require_fit(there, standing, answer, reason)
        ledger.remember(ANSWER, str(run.id), answer)
        try:
            yield there, standing
        finally:
            if ledger.fact(ANSWER, str(run.id)) == answer and not there.cancel():
                ledger.forget(ANSWER, str(run.id))


def _stamp_once_stopped(workspace: Workspace, run: int, old: str) -> str:
    """Our own stop is no moving on. Having landed just before it is, and then the old stamp no longer fits."""
    standing = standing_of(workspace, Ledger.of(workspace.repo).run(run))
    return old if standing.kind == "landed" else stamp_of(workspace, standing)


@contextmanager
def _only_answer(ledger: Ledger, run: int, patience: float) -> Iterator[None]:
    """A process that we have just stopped may still hold the lock for a moment."""
    ledger.run_folder(run).mkdir(parents=True, exist_ok=True)
    end = time.monotonic() + patience
    while True:
        with try_lock(ledger.run_folder(run) / "answer.lock") as alone:
            if alone:
                yield
                return
        if time.monotonic() >= end:
            raise Failure(f"run {run} is being answered by another bus-dev", "wait until that has ended")
        time.sleep(0.05)


def _require_fit(workspace: Workspace, standing: Standing, answer: str, reason: str | None) -> None:
    run, kind = standing.run.id, standing.kind
    is_too_late = answer == "revise" and kind in ("landed", "closed")
    if kind not in ("running", "gate", "review") and standing.answering == answer and not is_too_late:
        return  # A kill cut this same answer short.
    if answer not in standing.answers:
        others = " or ".join(f"`{command(workspace, other, run)}`" for other in standing.answers)
        why = (
            "has no agent's work to revise"
            if answer == "revise" and kind in ("gate", "failed", "stopped", "running")
            else _WORDS[kind]
        )
        raise UsageError(f"run {run} cannot take `{answer}`: it {why}", f"it takes {others}" if others else None)
    waits = standing.delivery if standing.delivery and standing.delivery.status == "waiting" else None
    for number, other in other_runs_for(Ledger.of(workspace.repo), waits.branch, run).items() if waits else ():
        # It would deliver the branch anew, with this run's commits in it.
        if other.ended is None or work_branches(workspace, other):
            hint = f"let it finish, or drop its work with `{command(workspace, 'reject', number)}`"
            raise UsageError(f"run {number} has unfinished work for {other.target}", hint)
    if answer == "reject" and waits and (checkout := gitops.checkout_of(workspace.repo, waits.branch)):
        raise Failure(f"{waits.branch} is checked out in {checkout.root}", "switch to another branch there first")
    if answer == "accept" and reason and not standing.takes_reason:
        raise UsageError(f"run {run} has nothing to overrule, so the reason would be ignored", "leave --reason out")
    if answer == "accept" and kind == "review" and not reason:
        hint = f"`{command(workspace, 'accept', run)} --reason TEXT` overrules the reviewer"
        raise UsageError(f"run {run} failed its review, so accepting it needs a reason", hint)


def _flow_of(workspace: Workspace, standing: Standing) -> Progress | None:
    return stored_flow(Ledger.of(workspace.repo), standing.flow.key) if standing.flow else None


def _go_on(workspace: Workspace, standing: Standing, call: FlowCall) -> StepResult:
    assert standing.launch
    run = standing.run.id
    return outcome_of(workspace, run, resume(workspace, run, standing.launch, call))


def _discard(workspace: Workspace, run: int, launch: Launch, branches: Sequence[str]) -> Iterator[str]:
    """Remove branches with their worktrees, and say where the patch of each is."""
    ledger = Ledger.of(workspace.repo)
    for branch in branches:
        patch = ledger.run_folder(run) / "patches" / f"{branch.removeprefix(PREFIX).replace('/', '-')}.patch"
        tear_down(workspace, gitops.find_worktree(workspace.repo, branch))
        saved = gitops.discard_worktree(workspace.repo, branch, patch, base=tip_of(workspace, launch.onto))
        ledger.forget("worktree", branch)
        yield f"removed {branch}" + f"; `git apply {shlex.quote(str(patch))}` brings its changes back" * saved
