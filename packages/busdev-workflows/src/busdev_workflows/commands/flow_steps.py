"""The steps that run other steps: tokens, a flow, and a batch of tasks."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence

import busdev_flow as engine
from busdev_runner.commands.preflight import prepare
from busdev_runner.errors import UsageError
from busdev_runner.result import StepResult
from busdev_runner.running import run_steps
from busdev_runner.workspace import Workspace
from busdev_workflows.commands.starting import run_flow, run_tasks
from busdev_workflows.flow_call import FlowCall, FlowFlags


def tokens(workspace: Workspace, *names: str) -> None:
    steps = prepare(workspace, names)
    with workspace.run(" ".join(names)) as run:
        run_steps(run, steps)


def flow_run(
    workspace: Workspace,
    name: str,
    *,
    var: Sequence[str] = (),
    vars_: str | None = None,
    auto: bool = False,
    approve_taste: bool = False,
    idea_approved: bool = False,
    design_approved: bool = False,
    record: bool = False,
    worktree: bool = False,
    caller: FlowCall | None = None,
    as_json: bool = False,
) -> StepResult:
    approved = ("approve-idea",) * idea_approved + ("approve-design",) * design_approved
    flags = FlowFlags(auto, approve_taste, approved, record, worktree)
    return run_flow(workspace, name, _values(var, vars_), flags, caller=caller, as_json=as_json)


def task_run(
    workspace: Workspace,
    *ids: str,
    feature: str | None = None,
    ready: bool = False,
    var: Sequence[str] = (),
    vars_: str | None = None,
    auto: bool = False,
    approve_taste: bool = False,
    record: bool = False,
    worktree: bool = False,
    jobs: int = 1,
    keep_going: bool = False,
    caller: FlowCall | None = None,
    as_json: bool = False,
) -> StepResult:
    flags = FlowFlags(auto, approve_taste, (), record, worktree)
    return run_tasks(
        workspace,
        ids,
        flags,
        feature=feature,
        ready=ready,
        values=_values(var, vars_),
        jobs=jobs,
        keep_going=keep_going,
        caller=caller,
        as_json=as_json,
    )


def _values(pairs: Sequence[str], text: str | None) -> dict[str, str]:
    """The variables of --vars and --var; the latter win."""
    try:
        given = json.loads(text) if text is not None else {}
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, Mapping):
        raise UsageError("--vars is not a JSON object", """write it like '{"goal": "Add a greeting"}'""")
    values = {name: engine.as_text(value) for name, value in given.items() if value is not None}
    for pair in pairs:
        name, joined, value = pair.partition("=")
        if not joined:
            raise UsageError(f'--var "{pair}" has no value', "write --var NAME=VALUE")
        values[name.strip()] = value
    return values
