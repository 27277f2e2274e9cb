"""`--worktree`: does a launch's work on a branch of its own, and brings the commits to the user's."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import busdev_gitops as gitops
from busdev_lock import LockCancelled
from busdev_runner.errors import Failure, Outage
from busdev_runner.ledger.ledger import NO_FAULT
from busdev_runner.locking import locked
from busdev_runner.result import StepResult
from busdev_runner.workspace import Run
from busdev_workflows import worktrees
from busdev_workflows.flow_call import FlowCall
from busdev_workflows.launches import Launch
from busdev_workflows.library import read_flow
from busdev_workflows.machine import run_states
from busdev_workflows.progress import stored_flows
from busdev_workflows.start_checks import check_start
from busdev_workflows.steps.editing import check_files, split_ids

_LANDINGS = 3
_PATIENCE_SECONDS = 10


def in_worktree(
    run: Run, call: FlowCall, launch: Launch, work: Callable[[Run, FlowCall, Launch], StepResult]
) -> StepResult:
    """Give the result of `work`. If that is ok, the user's branch has its commits."""
    if worktrees.is_lost(run, _branch(launch)):
        raise Failure(f"the worktree of {_branch(launch)} is gone, so run {run.id} cannot go on", "start a new run")
    while True:
        with worktrees.worktree(run, _branch(launch), run.workspace.repo) as inner:
            if launch.base is None:
                _begin(run, inner, call, launch)
            if launch.verified != inner.workspace.repo.head():
                if not (result := (_verify_again if launch.verified else work)(inner, call, launch)).ok:
                    return result
                launch.verified, launch.rechecks = inner.workspace.repo.head(), launch.rechecks + bool(launch.verified)
                launch.save(run.ledger, call.key)
        try:
            _land(run, launch)
        except gitops.BranchMovedError as error:
            if launch.tasks and not launch.reapply:
                launch.reapply = True
                hint = f"`bus-dev flow continue {run.id}` applies the commits anew, and verifies the tasks again"
                raise Failure(str(error), hint) from None
            if not launch.reapply or launch.landings >= _LANDINGS:
                raise
            _apply_anew(run, call, launch)
        else:
            return StepResult()


def _begin(home: Run, run: Run, call: FlowCall, launch: Launch) -> None:
    check_start(home, run, launch)
    launch.base = run.workspace.repo.head()
    launch.save(run.ledger, call.key)


def _land(run: Run, launch: Launch) -> None:
    """Fast-forward the user's branch, and remove the worktree."""
    repo, branch, onto = run.workspace.repo, _branch(launch), launch.onto
    with ExitStack() as stack:
        try:
            patience = _PATIENCE_SECONDS if run.host.unattended else None
            env, _ = stack.enter_context(locked(run.host, run.workspace.env, repo, f"run {run.id}", patience))
        except LockCancelled:
            run.cancel.check()
            message = f"commits wait to land while another bus-dev holds the lock on {repo.root}"
            run.ledger.remember(NO_FAULT, str(run.id), message)
            raise Outage(message, "a later tick lands them") from None
        for other in run.ledger.runs(status="paused", tree=repo.root):
            # Its contract would blame the calling agent for our commits.
            if any(flow.waiting and flow.waiting[0] == "inline" for flow in stored_flows(run.ledger, other.id)):
                hint = f"finish or cancel run {other.id}, then `bus-dev flow continue {run.id}` lands them"
                raise Failure(f"the commits cannot land while an agent works on run {other.id} in {repo.root}", hint)
        # A hook that calls bus-dev needs the token to join our lock.
        for warning in gitops.fast_forward(replace(repo, env=env), branch, onto=onto, base=launch.base):
            run.warn(warning)
    run.note(f"fast-forwarded {onto or 'HEAD'} to {str(repo.head())[:7]}")
    worktrees.remove(run, repo, branch)


def _branch(launch: Launch) -> str:
    return f"{launch.branch}-again{launch.landings}" if launch.landings else launch.branch


def _apply_anew(run: Run, call: FlowCall, launch: Launch) -> None:
    home, old, new = run.workspace.repo, _branch(launch), _branch(replace(launch, landings=launch.landings + 1))
    run.note(f"{launch.onto or 'HEAD'} has moved, so the commits are applied anew and verified again")
    with worktrees.worktree(run, new, home) as inner:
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
