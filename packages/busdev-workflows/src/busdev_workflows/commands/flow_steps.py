"""The steps that run other steps: tokens, a flow, and a batch of tasks."""

import json
from collections.abc import Mapping, Sequence
from typing import Annotated

import busdev_flow as engine
from busdev_runner import StepResult, UsageError, Word, Workspace, command, run_steps, switch
from busdev_runner.commands import prepare
from busdev_workflows.commands.starting import MOST_JOBS, run_flow, run_tasks
from busdev_workflows.flow_call import FlowFlags
from busdev_workflows.steps.words import Worktree

_Var = Annotated[Sequence[str], Word("K=V", "Set a variable.")]
_Vars = Annotated[str | None, Word("JSON", "Set variables from an object.")]
_Auto = Annotated[bool, switch("Route round the objective gates.")]
_ApproveTaste = Annotated[bool, switch("With --auto, round the taste gates too.")]
_Record = Annotated[bool, switch("Use a subprocess, for its record, even from an agent.")]


@command("tokens", hidden=True)
def tokens(workspace: Workspace, *names: str) -> None:
    steps = prepare(workspace, names)
    with workspace.run(" ".join(names)) as run:
        run_steps(run, steps)


@command("flow run", 'bus-dev flow run idea --var idea="Export reports as CSV" --auto')
def flow_run(
    workspace: Workspace,
    name: Annotated[str, Word("NAME")],
    *,
    var: _Var = (),
    vars_: _Vars = None,
    auto: _Auto = False,
    approve_taste: _ApproveTaste = False,
    idea_approved: Annotated[bool, switch("With --auto, round the gate approve-idea.")] = False,
    design_approved: Annotated[bool, switch("With --auto, round approve-design.")] = False,
    record: _Record = False,
    worktree: Worktree = False,
) -> StepResult:
    """Run a flow. Exit 3 means that it paused. --agent takes inline (the default), auto or a name."""
    approved = ("approve-idea",) * idea_approved + ("approve-design",) * design_approved
    flags = FlowFlags(auto, approve_taste, approved, record, worktree)
    return run_flow(workspace, name, _values(var, vars_), flags)


@command("task run", "bus-dev task run 7", "bus-dev task run --feature F1 --auto --worktree -j 2")
def task_run(
    workspace: Workspace,
    *ids: Annotated[str, Word("[ID]...")],
    feature: Annotated[str | None, Word("F", "A feature's open tasks.")] = None,
    ready: Annotated[bool, switch("The tasks that are ready now.")] = False,
    var: _Var = (),
    vars_: _Vars = None,
    auto: _Auto = False,
    approve_taste: _ApproveTaste = False,
    record: _Record = False,
    worktree: Worktree = False,
    jobs: Annotated[int, Word("N", "Tasks side by side, in worktrees.", ("-j", "--jobs"), 1, MOST_JOBS)] = 1,
    keep_going: Annotated[bool, switch("After a failure, run what does not need it.")] = False,
    branch: Annotated[str | None, Word("NAME", "With --worktree, deliver them on this new branch.")] = None,
) -> StepResult:
    """Take tasks through the task flow, in dependency order: implement, check, review, verify and commit."""
    flags = FlowFlags(auto, approve_taste, (), record, worktree)
    values = _values(var, vars_)
    return run_tasks(
        workspace,
        ids,
        flags,
        feature=feature,
        ready=ready,
        values=values,
        jobs=jobs,
        keep_going=keep_going,
        branch=branch,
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
