"""Starts a flow or a batch as a run, and goes on with one that stopped."""

from __future__ import annotations

from dataclasses import replace

from busdev_runner.ledger.ledger import Ledger
from busdev_runner.result import StepResult
from busdev_runner.text import one_line
from busdev_runner.workspace import Run, Workspace
from busdev_workflows import worktrees
from busdev_workflows.batch import Batch
from busdev_workflows.branches import warn_of_unseen
from busdev_workflows.flow_call import FlowCall
from busdev_workflows.flow_run import FlowRun
from busdev_workflows.landing import in_worktree
from busdev_workflows.launches import Launch, stored_launch
from busdev_workflows.library import require_depth
from busdev_workflows.machine import cancel_flow, run_states
from busdev_workflows.progress import run_flows_data, stored_flows
from busdev_workflows.task_locks import holding_tasks


def start(workspace: Workspace, title: str, launch: Launch, caller: FlowCall, *, as_json: bool = False) -> StepResult:
    """Run it. Started from a flow, it is part of that flow's run."""
    outer = workspace.outer
    if caller.key and outer and outer.workspace.root == workspace.root:
        require_depth(caller.key.count("/") // 2)  # Each flow adds its own part to the key, and its state's.
        run = outer.at(workspace)
        result = _carry_out(run, caller, stored_launch(run.ledger, caller.key) or launch)
        return _with_data(run.ledger, run.id, result) if as_json else result
    launch.options = workspace.options
    return _as_run(replace(workspace, outer=None), title, launch, FlowCall(caller.command_line), None, as_json)


def resume(workspace: Workspace, run_id: int, launch: Launch, caller: FlowCall, *, as_json: bool = False) -> StepResult:
    """Go on with a run that paused, was killed or failed. Options that are given again win."""
    kept = {
        name: getattr(workspace.options, name) or getattr(launch.options, name)
        for name in ("agent", "model", "timeout", "wait", "sandbox")
    }
    workspace = replace(workspace.with_options(**kept), outer=None)
    call = FlowCall(caller.command_line, reply=caller.reply, retry=bool(launch.ended))
    return _as_run(workspace, f"flow continue {run_id}", launch, call, run_id, as_json)


def _as_run(
    workspace: Workspace, title: str, launch: Launch, call: FlowCall, run_id: int | None, as_json: bool
) -> StepResult:
    # With JSON the result alone is on standard output.
    workspace = workspace.with_host(workspace.host.with_results_as_progress()) if as_json else workspace
    with workspace.run(title, resume=run_id, lock=not launch.flags.worktree) as opened:
        run, call = opened.in_flow(None, None), replace(call, key=str(opened.id))
        launch.ended, result = None, StepResult("failed")
        run.ledger.forget_stop(run.id)
        try:
            cancel = call.reply is not None and call.reply.answer == "cancel"
            result = _cancel(run, call, launch) if cancel else _carry_out(run, call, launch)
            if result.error and not result.reported:
                run.ledger.remember("error", str(run.id), one_line(result.error))
            result = run.report(result)
        finally:
            if not result.ok:
                worktrees.leave_kept(run, resumable=result.status != "cancelled")
            if run.cancel() or result.status == "outage":
                run.note(f"`bus-dev flow continue {run.id}` goes on from here")
        run.results.append(result)
        if result.status == "outage":
            run.ledger.remember("outage", str(run.id), result.error)
    return _with_data(run.ledger, run.id, result)


def _with_data(ledger: Ledger, run: int, result: StepResult) -> StepResult:
    rows = ledger.runs(id=run)  # None, if an agent deleted the record.
    return replace(result, data={**run_flows_data(ledger, rows[0]), "exit_code": result.exit_code}) if rows else result


def _cancel(run: Run, call: FlowCall, launch: Launch) -> StepResult:
    for progress in reversed(stored_flows(run.ledger, run.id)):
        if not progress.point.ended:
            cancel_flow(FlowRun(run, replace(call, flags=launch.flags), progress))
    launch.ended = 1
    launch.save(run.ledger, call.key)
    return StepResult("cancelled")


def _carry_out(run: Run, caller: FlowCall, launch: Launch) -> StepResult:
    call = replace(caller, flags=caller.flags.joined(launch.flags))
    apart = launch.flags.worktree and not caller.flags.worktree
    if not launch.branch:
        launch.branch = "-".join([f"bus-dev/run-{run.id}", *(part[:3] for part in call.key.split("/")[2::2])])
        launch.onto = run.workspace.repo.branch()
        if apart:
            warn_of_unseen(run.workspace)
    launch.save(run.ledger, call.key)
    result = StepResult("failed")
    try:
        with holding_tasks(run, launch):
            result = in_worktree(run, call, launch, _work) if apart else _work(run, call, launch)
    except Exception as error:
        if run.cancel():
            raise
        result = StepResult.of_error(error)
    finally:
        if result.ok or not (result.status in ("paused", "outage") or run.cancel()):
            launch.ended = int(not result.ok)
        launch.save(run.ledger, call.key)
    return result


def _work(run: Run, call: FlowCall, launch: Launch) -> StepResult:
    if launch.tasks:
        return Batch(run, call, launch).carry_out()
    return run_states(run, call.below("flow"), launch.flow, launch.values)
