"""The ways to start flows, with the checks that come before anything runs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from msgspec import structs

from busdev_runner import StepResult, UsageError, Workspace
from busdev_runner.ledger import Ledger
from busdev_workflows.building.running import start
from busdev_workflows.changes import store
from busdev_workflows.changes.branches import require_free_name
from busdev_workflows.changes.model import Request
from busdev_workflows.commands.selection import Selection, failure_key, refuse_taken, select_tasks
from busdev_workflows.flow_call import FlowFlags, place_of
from busdev_workflows.flows.library import read_flow
from busdev_workflows.flows.preflight import prepared

MOST_JOBS = 64


def run_flow(
    workspace: Workspace,
    name: str,
    values: Mapping[str, str] | None = None,
    flags: FlowFlags | None = None,
) -> StepResult:
    """Run a built-in flow, or one of the module's own. The result's data says where the run has got to."""
    request = Request(name, dict(values or {}), flags or FlowFlags())
    return check_and_start(workspace, f"flow run {name}", request)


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
    branch: str | None = None,
) -> StepResult:
    """Take tasks through the task flow, in dependency order: those named, a feature's open ones, or the ready ones.

    With `branch`, they are delivered on a new branch of that name, and not on their feature's.
    """
    flags = flags or FlowFlags()
    place = place_of(workspace)
    if bool(ids) == bool(feature or ready):
        raise UsageError(
            "`task run` takes ids, or --feature or --ready", "`bus-dev task list --ready` shows what can run"
        )
    if not 1 <= jobs <= MOST_JOBS:
        raise UsageError(f"-j {jobs} is not between 1 and {MOST_JOBS}")
    if jobs > 1 and not (flags.worktree or place.flags.worktree):
        raise UsageError("-j needs --worktree, since agents cannot share a working tree", "add --worktree")
    if branch is not None:
        if place.key or not flags.worktree:
            raise UsageError("--branch needs --worktree, and a flow's line cannot have it", "add --worktree")
        require_free_name(workspace, branch)
    # The flow that started this batch may be going on with it.
    begun = store.find(Ledger.of(workspace.repo), place.key) if place.key else None
    choose = partial(
        select_tasks, workspace, ids, feature or "", ready=ready, worktree=flags.worktree, branch=branch or ""
    )
    selections = [Selection(list(begun.request.tasks))] if begun else choose(in_flow=bool(place.key))
    results = []
    for chosen, target, name in (one for one in selections if one.tasks):
        request = Request("task", dict(values or {}), flags, name, tuple(chosen), jobs, keep_going, branch=target)
        if branch:
            request = structs.replace(request, deliver="branch")
        title = f"task run {' '.join(chosen[:8])}" + " ..." * (len(chosen) > 8)
        there, request = _checked(workspace, request, chosen)
        results.append(start(there, title, request))
        if not results[-1].ok and (not keep_going or results[-1].status == "outage"):
            break
    if not results:
        workspace.note("no task to run")
        return StepResult(data={"run": None, "flows": [], "exit_code": 0})
    result = next((one for one in results if not one.ok), results[-1])
    if results[1:] and isinstance(result.data, dict):
        return replace(result, data={**result.data, "runs": [one.data for one in results]})
    return result


def check_and_start(workspace: Workspace, title: str, request: Request, *, unpark: Iterable[str] = ()) -> StepResult:
    ready, request = _checked(workspace, request, unpark)
    return start(ready, title, request)


def _checked(workspace: Workspace, request: Request, unpark: Iterable[str]) -> tuple[Workspace, Request]:
    """What a person runs is no longer parked for the driver."""
    ready, request = prepared(workspace, request)
    if variable := read_flow(workspace, request.flow).takes_task:
        refuse_taken(workspace, request.tasks or [request.values.get(variable, "")])
    for subject in unpark:
        Ledger.of(workspace.repo).forget("failures", failure_key(workspace, subject))
    return ready, request
