"""A change's whole life in one process: claim it, do what its state calls for until it rests, and let go."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

from busdev_runner import Failure, Run, StepResult, Workspace
from busdev_runner.ledger import Ledger
from busdev_workflows.building.build import Flows, build
from busdev_workflows.changes import events, store
from busdev_workflows.changes.locks import in_turn
from busdev_workflows.changes.model import Building, Change, Queued, Ready, Waiting, Worker
from busdev_workflows.changes.reconcile import reconcile
from busdev_workflows.changes.transitions import MovedOn
from busdev_workflows.changes.view import View
from busdev_workflows.flow_call import FlowCall
from busdev_workflows.flows.progress import stored_flow
from busdev_workflows.landing.publishing import publish_delivered
from busdev_workflows.landing.queue import drain


def advance(run: Run, call: FlowCall, change: Change, flows: Flows, *, may_land: bool = True) -> StepResult:
    """Intent is stored before it is acted on, so after a kill this is simply called again."""
    result = StepResult()
    with ExitStack() as stack:
        while isinstance(change.state, Building) or (may_land and isinstance(change.state, Queued)):
            if isinstance(change.state, Queued):
                reconcile(run.workspace, change)
                change = drain(run, change)
                result = result_of_landing(run.workspace, change)
                continue
            if change.repair and change.repair.lands:
                # Two repairs side by side would conflict with each other.
                stack.enter_context(in_turn(run.workspace, "repair", change.base))
            change, result = build(run, call, change, flows)
            if isinstance(change.state, Waiting):
                stack.close()
                change, call = _ask_at_once(run, call, change)
    for line in reconcile(run.workspace, change):
        run.note(line)
    if result.ok and isinstance(change.state, Ready):
        publish_delivered(run.workspace, change)
    return result


def _ask_at_once(run: Run, call: FlowCall, change: Change) -> tuple[Change, FlowCall]:
    """On a terminal, an agent's question is answered as `revise` would. A part leaves that to the whole run."""
    if not run.host.interactive or change.key != str(change.id):
        return change, call
    view = View(run.ledger, run.ledger.run(run.id), change)
    flow = stored_flow(run.ledger, view.flow.key) if view.question and view.flow else None
    if flow is None:
        return change, call
    about = f" for task {task}" if (task := flow.point.vars.get("task")) else ""
    if not (text := run.ask(f"Your answer{about} (Ctrl-D for later):", (), free_text=True)):
        return change, call
    call = replace(call, reply=flow.reply_with(text), retry=False, catches_up=True)
    return store.apply(run.ledger, change.key, events.Resumed(text)), call


def result_of_landing(workspace: Workspace, change: Change) -> StepResult:
    """What to tell the process that queued a change, whichever process took it out."""
    if change.repair and isinstance(change.state, Building):
        workspace.note(f"{change.repair.problem}, so an agent repairs that")
    if (refusal := change.refusal) is None:
        return StepResult()
    if refusal.output:
        workspace.note(refusal.output)
    return StepResult("outage" if refusal.excuse == "later" else "failed", error=refusal.why, hint=refusal.hint)


def claim(ledger: Ledger, change: Change, worker: Worker, *, version: int | None = None) -> Change:
    """Make this process the only one that acts on the change."""
    holder = change.worker
    if holder and not holder.hands_over and holder.pid != worker.pid:
        raise Failure(f"run {change.id} is being answered by another bus-dev", "wait until that has ended")
    return store.apply(ledger, change.key, events.Claimed(worker), version=version)


@contextmanager
def holding(workspace: Workspace, key: str, ledger: Ledger | None = None) -> Iterator[None]:
    """Let go of a claimed change at the end, however the block ends."""
    ledger = ledger or Ledger.of(workspace.repo)
    try:
        yield
    finally:
        change = store.find(ledger, key)
        if change and change.worker and change.worker.pid == os.getpid():
            is_cut_short = change.is_under_way or workspace.cancel()
            with suppress(MovedOn):
                store.apply(ledger, key, events.Interrupted("signal") if is_cut_short else events.Released())


def with_options_of(workspace: Workspace, change: Change) -> Workspace:
    """The options that a change was started with hold, unless they are given again."""
    given = {name: getattr(workspace.options, name) or value for name, value in change.request.options.items()}
    return replace(workspace.with_options(**given), outer=None)
