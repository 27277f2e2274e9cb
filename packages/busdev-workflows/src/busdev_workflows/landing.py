"""`--worktree`: does a launch's work on a branch of its own, and brings the commits to the user's."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, partial

import busdev_gitops as gitops
from busdev_runner.checks import check_names
from busdev_runner.errors import Failure
from busdev_runner.ledger.ledger import NO_FAULT
from busdev_runner.result import StepResult
from busdev_runner.task_store import open_store
from busdev_runner.workspace import Run
from busdev_workflows import worktrees
from busdev_workflows.adopting import using_checks, with_checks
from busdev_workflows.branches import choose_branches, start_commit, tip_of
from busdev_workflows.delivering import DELIVERIES, delivery_of, finish_delivery, is_delivered
from busdev_workflows.flow_call import FlowCall
from busdev_workflows.launches import Launch
from busdev_workflows.library import find_flow, read_flow, source_of
from busdev_workflows.machine import run_states
from busdev_workflows.progress import stored_flows
from busdev_workflows.start_checks import check_start, has_check
from busdev_workflows.steps.editing import check_files, split_ids
from busdev_workflows.turns import landing_turn

_LANDINGS = 3


def in_worktree(
    run: Run, call: FlowCall, launch: Launch, work: Callable[[Run, FlowCall, Launch], StepResult]
) -> StepResult:
    """Give the result of `work`. If that is ok, its commits are on the user's branch, or on a delivered one."""
    if worktrees.is_lost(run, _branch(launch)):
        raise Failure(f"the worktree of {_branch(launch)} is gone, so run {run.id} cannot go on", "start a new run")
    if not (launch.base or launch.began):
        choose_branches(run.workspace, run.id, call.key, launch)
    with ExitStack() as stack:
        # Once taken, the turn is kept while the commits are applied anew.
        take_turn = cache(lambda: stack.enter_context(landing_turn(run, launch.target or launch.onto)))
        return _build_and_deliver(with_checks(run, call.key, launch), call, launch, work, take_turn)


def _build_and_deliver(
    run: Run,
    call: FlowCall,
    launch: Launch,
    work: Callable[[Run, FlowCall, Launch], StepResult],
    take_turn: Callable[[], None],
) -> StepResult:
    while not is_delivered(run, launch):
        start = start_commit(run.workspace, launch)
        with worktrees.worktree(run, _branch(launch), run.workspace.repo, start) as inner:
            if launch.base is None:
                _begin(run, inner, call, launch)
            if launch.verified != inner.workspace.repo.head():
                if not (result := (_verify_again if launch.verified else work)(inner, call, launch)).ok:
                    return result
                launch.verified, launch.rechecks = inner.workspace.repo.head(), launch.rechecks + bool(launch.verified)
                launch.save(run.ledger, call.key)
            made = delivery_of(inner, launch, _branch(launch), _finished_tasks(inner, launch))
        take_turn()
        run = run.at(using_checks(run.workspace, made.checks))  # The user may have switched branches meanwhile.
        try:
            DELIVERIES[launch.deliver](run, launch, replace(made, checked=_is_checked(run, launch)))
        except gitops.BranchMovedError as error:
            if launch.tasks and not launch.reapply:
                launch.reapply = True
                hint = f"`bus-dev flow continue {run.id}` applies the commits anew, and verifies the tasks again"
                raise Failure(str(error), hint) from None
            if not launch.reapply or launch.landings >= _LANDINGS:
                raise
            _apply_anew(run, call, launch)
        else:
            break
    finish_delivery(run, launch, _branch(launch))
    return StepResult()


def _begin(home: Run, run: Run, call: FlowCall, launch: Launch) -> None:
    check_start(home, run, launch)
    launch.base = run.workspace.repo.head()
    if launch.adopt and "start" in read_flow(run.workspace, launch.flow).vars:
        launch.values.setdefault("start", str(launch.base))  # A revision is judged together with what came before it.
    launch.save(run.ledger, call.key)


def _finished_tasks(run: Run, launch: Launch) -> list[str]:
    """Those of the batch, or those that its flows were for and have made done."""
    named = {task for flow in stored_flows(run.ledger, run.id) if (task := flow.point.vars.get("task"))}
    if launch.tasks or not named:
        return launch.tasks
    project = open_store(run.workspace).project()
    done = {task.id for task in project.select_tasks(status="done")}
    return [task.id for name in sorted(named) for task in project.matches("task", name) if task.id in done]


def _is_checked(run: Run, launch: Launch) -> bool:
    """A flow of the user's own that runs no check gains none."""
    if launch.tasks or source_of(find_flow(run.workspace, launch.flow)) == "builtin":
        return True
    # A line may name a check itself, or reach it through a pipeline or `retry`.
    if {step.name for step in run.ledger.steps(run.id)}.intersection(check_names(run.workspace)):
        return True
    states = (state for flow in stored_flows(run.ledger, run.id) for state in flow.point.flow.states.values())
    return has_check(run.workspace, states)


def _branch(launch: Launch) -> str:
    return f"{launch.branch}-again{launch.landings}" if launch.landings else launch.branch


def _apply_anew(run: Run, call: FlowCall, launch: Launch) -> None:
    home, old, new = run.workspace.repo, _branch(launch), _branch(replace(launch, landings=launch.landings + 1))
    run.note(f"{launch.onto or 'HEAD'} has moved, so the commits are applied anew and verified again")
    with worktrees.worktree(run, new, home, tip_of(run.workspace, launch.onto)) as inner:
        base = inner.workspace.repo.head()
        try:
            gitops.apply_commits(inner.workspace.repo, old, base=launch.base)
        except gitops.ConflictError as error:
            conflict = error
        else:
            launch.base, launch.landings = base, launch.landings + 1
            launch.save(run.ledger, call.key)
            worktrees.remove(run, inner.workspace.repo, old)
            return
    worktrees.remove(run, home, new)
    raise conflict


def _verify_again(run: Run, call: FlowCall, launch: Launch) -> StepResult:
    """The commits were applied anew, or someone has added to them."""
    for task in launch.tasks:
        if not (result := run_states(run, call.below(f"{task}-again{launch.rechecks}"), "reverify", {"task": task})).ok:
            return result
    variable = read_flow(run.workspace, launch.flow).changes_features
    for feature in split_ids([launch.values.get(variable or "", "")]):
        if not (
            result := run.result_of(partial(check_files, run.workspace, "feature", feature, None, strict=False))
        ).ok:
            run.ledger.remember(NO_FAULT, str(run.id), "")
            return result
    return StepResult()
