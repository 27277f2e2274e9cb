"""One process's work on a change, as a run: starting a change, and going on with one."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import busdev_gitops as gitops
from busdev_runner import Run, StepResult, Workspace, ignore
from busdev_runner.agents import Attachment, keep_attachments
from busdev_runner.ledger import Ledger
from busdev_workflows.building.advance import advance, claim, holding, with_options_of
from busdev_workflows.building.batch import run_batch
from busdev_workflows.building.beginning import begin
from busdev_workflows.building.build import Flows, run_own_flow
from busdev_workflows.building.reverting import revert
from busdev_workflows.changes import events, store
from busdev_workflows.changes.model import Change, Failed, Request
from busdev_workflows.changes.observe import refresh
from busdev_workflows.changes.reconcile import reconcile
from busdev_workflows.changes.view import view_of
from busdev_workflows.flow_call import FlowCall, place_of
from busdev_workflows.flows.flow_run import FlowRun
from busdev_workflows.flows.library import require_depth
from busdev_workflows.flows.machine import cancel_flow
from busdev_workflows.flows.progress import run_flows_data, stored_flows


def start(workspace: Workspace, title: str, request: Request, attach: Sequence[Attachment] = ()) -> StepResult:
    """Begin a change and work on it. Started from a flow, it is a part of that flow's run."""
    if workspace.outer and is_part(workspace):
        keep_attachments(workspace.outer.folder, attach)
        result = _as_part(workspace.outer.at(workspace), request, place_of(workspace))
        return _with_data(workspace.outer.ledger, workspace.outer.id, result)
    with replace(workspace, outer=None).run(title, lock=not request.flags.worktree) as opened:
        keep_attachments(opened.folder, attach)
        worker = store.this_process()
        change = begin(opened.workspace, opened.ledger, str(opened.id), request, worker, apart=request.flags.worktree)
        with _working_on(opened, change) as run:
            result = advance(run, FlowCall(change.key, request.flags), change, _flows_for(request))
            run.results.append(run.report(result))
    return _with_data(opened.ledger, opened.id, opened.results[-1])


def is_part(workspace: Workspace) -> bool:
    """Whether what starts here is a part of the run of a flow."""
    return bool(place_of(workspace).key and workspace.outer and workspace.outer.workspace.root == workspace.root)


def resume(
    workspace: Workspace, change: Change, event: events.Event | None, call: FlowCall, *, flows: Flows | None = None
) -> StepResult:
    """Go on with a change that this process has claimed, after the event that sets it going."""
    workspace = with_options_of(workspace, change)
    call = replace(call, key=change.key, flags=change.request.flags, retry=isinstance(change.state, Failed))
    is_cancelled = isinstance(event, events.Cancelled)
    with workspace.run(f"flow continue {change.id}", resume=change.id, lock=not change.work_branch) as opened:
        if event:
            change = _end(opened, change, event) if is_cancelled else store.apply(opened.ledger, change.key, event)
        with _working_on(opened, change) as run:
            result = advance(run, call, change, flows or _flows_for(change.request))
            run.results.append(run.report(StepResult("cancelled") if is_cancelled else result))
    return _with_data(opened.ledger, opened.id, opened.results[-1])


def drop(workspace: Workspace, change: Change) -> list[str]:
    """Reject a claimed change. Gives a line for each branch that became a patch."""
    ledger = Ledger.of(workspace.repo)
    if not change.can_go_on:
        return reconcile(workspace, store.apply(ledger, change.key, events.Dropped()))
    # The notes of its flows would be out of date at once.
    quiet = workspace.with_host(workspace.host.sending_to(ignore)) if change.work_branch else workspace
    with quiet.run(f"reject {change.id}", resume=change.id, lock=not change.work_branch) as opened:
        change = _end(opened, change, events.Dropped())
        opened.results.append(StepResult("cancelled"))
    return reconcile(workspace, change)


def _flows_for(request: Request) -> Flows:
    if request.reverts:
        return lambda run, _, change: revert(run, change)
    return run_batch if request.tasks else run_own_flow


@contextmanager
def _working_on(opened: Run, change: Change) -> Iterator[Run]:
    """Hold a claimed change. The block ends by adding its result to the run's."""
    run = opened.in_flow(None, None)
    result = StepResult("failed")
    try:
        with holding(run.workspace, change.key, run.ledger):
            yield run
            result = run.results[-1]
    finally:
        if not result.ok:
            _tell_of_worktrees(run, change.key)
        if run.cancel() or result.status == "outage":
            run.note(f"`bus-dev flow continue {run.id}` goes on from here")
    if result.ok and change.branch and any(one.parent for one in store.open_changes(run.ledger)):
        refresh(run.workspace)  # Changes that are stacked on this one follow it.


def _as_part(run: Run, request: Request, place: FlowCall) -> StepResult:
    require_depth(place.key.count("/") // 2)  # Each flow adds its own part to the key, and its state's.
    worker = store.this_process()
    if (change := store.find(run.ledger, place.key)) is None:
        apart = request.flags.worktree and not place.flags.worktree
        change = begin(run.workspace, run.ledger, place.key, request, worker, apart=apart)
    elif change.can_go_on:
        claim(run.ledger, change, worker)
        change = store.apply(run.ledger, change.key, events.Resumed())
    elif change.state_name == "rejected":
        return StepResult("cancelled")
    call = replace(place, flags=place.flags.joined(change.request.flags))
    with holding(run.workspace, change.key, run.ledger):
        return advance(run, call, change, _flows_for(change.request))


def _end(run: Run, change: Change, event: events.Event) -> Change:
    """End a change and its parts. That is stored first, so that no kill leaves it open with its flows cancelled."""
    parts = [part for part in store.of_run(run.ledger, run.id) if part.key != change.key and part.can_go_on]
    *_, change = store.apply_all(run.ledger, [*((part.key, events.Cancelled()) for part in parts), (change.key, event)])
    for progress in reversed(stored_flows(run.ledger, run.id)):
        if not progress.point.ended:
            cancel_flow(FlowRun(run.in_flow(None, None), FlowCall(flags=change.request.flags), progress))
    return change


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
