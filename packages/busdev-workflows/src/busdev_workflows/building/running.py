"""One process's work on a change, as a run: starting a change, and going on with one."""

from __future__ import annotations

import shlex
from dataclasses import replace

import busdev_gitops as gitops
from busdev_runner.host import ignore
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.result import StepResult
from busdev_runner.workspace import Run, Workspace
from busdev_workflows.building.advance import advance, claim, holding, with_options_of
from busdev_workflows.building.batch import Batch
from busdev_workflows.building.beginning import begin
from busdev_workflows.building.build import Flows
from busdev_workflows.building.reverting import revert
from busdev_workflows.changes import events, store
from busdev_workflows.changes.model import Change, Failed, Request
from busdev_workflows.changes.observe import refresh
from busdev_workflows.changes.reconcile import reconcile
from busdev_workflows.changes.view import view_of
from busdev_workflows.flow_call import FlowCall
from busdev_workflows.flows.flow_run import FlowRun
from busdev_workflows.flows.library import require_depth
from busdev_workflows.flows.machine import cancel_flow, run_states
from busdev_workflows.flows.progress import run_flows_data, stored_flows


def start(workspace: Workspace, title: str, request: Request, caller: FlowCall, *, as_json: bool = False) -> StepResult:
    """Begin a change and work on it. Started from a flow, it is a part of that flow's run."""
    outer = workspace.outer
    if caller.key and outer and outer.workspace.root == workspace.root:
        result = _as_part(outer.at(workspace), request, caller)
        return _with_data(outer.ledger, outer.id, result) if as_json else result
    workspace = _for_output(replace(workspace, outer=None), as_json)
    with workspace.run(title, lock=not request.flags.worktree) as opened:
        worker = store.this_process()
        change = begin(opened.workspace, opened.ledger, str(opened.id), request, worker, apart=request.flags.worktree)
        result = _work_on(opened, FlowCall(caller.command_line), change, own_flows)
    return _with_data(opened.ledger, opened.id, result)


def resume(
    workspace: Workspace,
    change: Change,
    event: events.Event | None,
    call: FlowCall,
    *,
    as_json: bool = False,
    flows: Flows | None = None,
) -> StepResult:
    """Go on with a change that this process has claimed, after the event that sets it going."""
    workspace = _for_output(with_options_of(workspace, change), as_json)
    call = replace(call, key="", retry=isinstance(change.state, Failed))
    with workspace.run(f"flow continue {change.id}", resume=change.id, lock=not change.work_branch) as opened:
        if isinstance(event, events.Cancelled):
            _cancel_flows(opened.in_flow(None, None), call, change)
        if event:
            change = store.apply(opened.ledger, change.key, event)
        result = _work_on(opened, call, change, flows or own_flows, cancelled=isinstance(event, events.Cancelled))
    return _with_data(opened.ledger, opened.id, result)


def drop(workspace: Workspace, change: Change) -> list[str]:
    """Reject a claimed change. Gives a line for each branch that became a patch."""
    ledger = Ledger.of(workspace.repo)
    if not change.can_go_on:
        return reconcile(workspace, store.apply(ledger, change.key, events.Dropped()))
    # The notes of its flows would be out of date at once.
    quiet = workspace.with_host(workspace.host.sending_to(ignore)) if change.work_branch else workspace
    with quiet.run(f"reject {change.id}", resume=change.id, lock=not change.work_branch) as opened:
        _cancel_flows(opened.in_flow(None, None), FlowCall(), change)
        change = store.apply(ledger, change.key, events.Dropped())
        opened.results.append(StepResult("cancelled"))
    return reconcile(workspace, change)


def own_flows(run: Run, call: FlowCall, change: Change) -> StepResult:
    request = change.request
    if request.reverts:
        return revert(run, change)
    if request.tasks:
        return Batch(run, call, change).carry_out()
    return run_states(run, call.below("flow"), request.flow, request.values)


def _for_output(workspace: Workspace, as_json: bool) -> Workspace:
    """With JSON the result alone is on standard output."""
    return workspace.with_host(workspace.host.with_results_as_progress()) if as_json else workspace


def _work_on(opened: Run, call: FlowCall, change: Change, flows: Flows, *, cancelled: bool = False) -> StepResult:
    run = opened.in_flow(None, None)
    call = replace(call, key=change.key, flags=change.request.flags)
    result = StepResult("failed")
    try:
        with holding(run.workspace, change.key, run.ledger):
            result = advance(run, call, change, flows)
            result = run.report(StepResult("cancelled") if cancelled else result)
    finally:
        if not result.ok:
            _tell_of_worktrees(run, change.key)
        if run.cancel() or result.status == "outage":
            run.note(f"`bus-dev flow continue {run.id}` goes on from here")
    opened.results.append(result)
    if result.ok and change.branch:
        refresh(run.workspace)  # Changes that are stacked on this one follow it.
    return result


def _as_part(run: Run, request: Request, caller: FlowCall) -> StepResult:
    require_depth(caller.key.count("/") // 2)  # Each flow adds its own part to the key, and its state's.
    worker = store.this_process()
    if (change := store.find(run.ledger, caller.key)) is None:
        apart = request.flags.worktree and not caller.flags.worktree
        change = begin(run.workspace, run.ledger, caller.key, request, worker, apart=apart)
    elif change.can_go_on:
        claim(run.ledger, change, worker)
        change = store.apply(run.ledger, change.key, events.Resumed())
    elif change.state_name == "rejected":
        return StepResult("cancelled")
    call = replace(caller, flags=caller.flags.joined(change.request.flags))
    with holding(run.workspace, change.key, run.ledger):
        return advance(run, call, change, own_flows)


def _cancel_flows(run: Run, call: FlowCall, change: Change) -> None:
    for progress in reversed(stored_flows(run.ledger, run.id)):
        if not progress.point.ended:
            cancel_flow(FlowRun(run, replace(call, flags=change.request.flags), progress))
    for part in store.of_run(run.ledger, run.id):
        if part.key != change.key and part.can_go_on:
            store.apply(run.ledger, part.key, events.Cancelled())


def _with_data(ledger: Ledger, run: int, result: StepResult) -> StepResult:
    rows = ledger.runs(id=run)  # None, if an agent deleted the record.
    if not rows:
        return result
    return replace(result, data={**run_flows_data(view_of(ledger, rows[0])), "exit_code": result.exit_code})


def _tell_of_worktrees(run: Run, key: str) -> None:
    """Make each worktree that stays safe to merge by hand, and say how to resume, merge or discard it."""
    if (change := store.find(run.ledger, key)) is None:
        return
    repo = run.workspace.repo
    for branch in sorted(part.work_branch for part in store.of_run(run.ledger, run.id) if part.worktree):
        if (kept := gitops.find_worktree(repo, branch)) is None:
            continue
        gitops.keep_submodule_commits(repo, branch)
        # `do` offers its own three answers.
        if run.host.unattended or change.request.title or change.request.reverts:
            continue
        ways = {"resume": f"bus-dev flow continue {run.id}"} if change.can_go_on else {}
        ways["merge"] = f"git merge {branch}"
        if gitops.status(kept).dirty:
            ways["merge"] += "  # Commit its files first."
        ways["discard"] = f"git worktree remove --force {shlex.quote(str(kept.root))} && git branch -D {branch}"
        lines = "".join(f"\n  {way + ':':9}{line}" for way, line in ways.items())
        run.note(f"kept the worktree {kept.root}{lines}")
