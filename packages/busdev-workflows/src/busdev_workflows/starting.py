"""The ways to start flows, with the checks that come before anything runs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from busdev_runner.errors import UsageError
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.result import StepResult
from busdev_runner.workspace import Workspace
from busdev_workflows.flow_call import FlowCall, FlowFlags
from busdev_workflows.launch import start
from busdev_workflows.launches import Launch, failure_key, stored_launch
from busdev_workflows.library import read_flow
from busdev_workflows.preflight import prepared
from busdev_workflows.selection import Selection, refuse_taken, select_tasks

MOST_JOBS = 64


def run_flow(
    workspace: Workspace,
    name: str,
    values: Mapping[str, str] | None = None,
    flags: FlowFlags | None = None,
    *,
    caller: FlowCall | None = None,
    as_json: bool = False,
) -> StepResult:
    """Run a built-in flow, or one of the module's own. The result's data says where the run has got to."""
    launch = Launch(name, dict(values or {}), flags or FlowFlags())
    return run_launch(workspace, f"flow run {name}", launch, caller=caller, as_json=as_json)


def run_tasks(
    workspace: Workspace,
    ids: Sequence[str] = (),
    flags: FlowFlags | None = None,
    *,
    feature: str | None = None,
    ready: bool = False,
    values: Mapping[str, str] | None = None,
    jobs: int = 1,
    keep_going: bool = False,
    caller: FlowCall | None = None,
    as_json: bool = False,
) -> StepResult:
    """Take tasks through the task flow, in dependency order: those named, a feature's open ones, or the ready ones."""
    flags, caller = flags or FlowFlags(), caller or FlowCall()
    if bool(ids) == bool(feature or ready):
        raise UsageError(
            "`task run` takes ids, or --feature or --ready", "`bus-dev task list --ready` shows what can run"
        )
    if not 1 <= jobs <= MOST_JOBS:
        raise UsageError(f"-j {jobs} is not between 1 and {MOST_JOBS}")
    if jobs > 1 and not (flags.worktree or caller.flags.worktree):
        raise UsageError("-j needs --worktree, since agents cannot share a working tree", "add --worktree")
    # The flow that started this batch may be going on with it.
    begun = stored_launch(Ledger.of(workspace.repo), caller.key) if caller.key else None
    choose = partial(select_tasks, workspace, ids, feature or "", ready=ready, worktree=flags.worktree)
    selections = [Selection(begun.tasks)] if begun else choose(in_flow=bool(caller.key))
    results = []
    for chosen, target, name in (one for one in selections if one.tasks):
        launch = Launch("task", dict(values or {}), flags, chosen, jobs, keep_going, target=target, title=name)
        title = f"task run {' '.join(chosen[:8])}" + " ..." * (len(chosen) > 8)
        results.append(run_launch(workspace, title, launch, unpark=chosen, caller=caller, as_json=as_json))
        if not results[-1].ok and (not keep_going or results[-1].status == "outage"):
            break
    if not results:
        workspace.note("no task to run")
        return StepResult(data={"run": None, "flows": [], "exit_code": 0})
    result = next((one for one in results if not one.ok), results[-1])
    if results[1:] and isinstance(result.data, dict):
        return replace(result, data={**result.data, "runs": [one.data for one in results]})
    return result


def run_launch(
    workspace: Workspace,
    title: str,
    launch: Launch,
    *,
    unpark: Iterable[str] = (),
    caller: FlowCall | None = None,
    as_json: bool = False,
) -> StepResult:
    """Check a launch and run it. What a person runs is no longer parked for the driver."""
    caller = caller or FlowCall()
    ready = prepared(workspace, launch, caller)
    if variable := read_flow(workspace, launch.flow).takes_task:
        refuse_taken(workspace, launch.tasks or [launch.values.get(variable, "")])
    for subject in unpark:
        Ledger.of(workspace.repo).forget("failures", failure_key(workspace, subject))
    return start(ready, title, launch, caller, as_json=as_json)
