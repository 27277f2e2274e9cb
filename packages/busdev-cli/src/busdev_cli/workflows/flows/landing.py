"""`--worktree`: does a launch's work on a branch of its own, and brings the commits to the user's."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import busdev_gitops as gitops
from busdev_cli.errors import Failure
from busdev_cli.services.locking import locked
from busdev_cli.state.run import Run
from busdev_cli.within import Within
from busdev_cli.workflows.flows import worktrees
from busdev_cli.workflows.flows.library import Cli
from busdev_cli.workflows.flows.machine import run_flow
from busdev_cli.workflows.flows.progress import stored_flows

if TYPE_CHECKING:
    from busdev_cli.workflows.flows.launch import Launch

_LANDINGS = 3


def in_worktree(
    run: Run, within: Within, launch: Launch, cli: Cli, work: Callable[[Run, Within, Launch, Cli], int]
) -> int:
    """Give the exit code of `work`. If that is 0, the user's branch has its commits."""
    if worktrees.is_lost(run, _branch(launch)):
        raise Failure(f"the worktree of {_branch(launch)} is gone, so run {run.id} cannot go on", "start a new run")
    while True:
        with worktrees.worktree(run, within, _branch(launch), run.module.repo) as (inner, inside):
            if code := (_verify_again if launch.landings else work)(inner, inside, launch, cli):
                return code
        try:
            _land(run, _branch(launch), launch.onto)
        except gitops.BranchMovedError as error:
            if launch.tasks and not launch.reapply:
                launch.reapply = True
                hint = f"`bus-dev flow continue {run.id}` applies the commits anew, and verifies the tasks again"
                raise Failure(str(error), hint) from None
            if not launch.reapply or launch.landings >= _LANDINGS:
                raise
            _apply_anew(run, within, launch)
        else:
            return 0


def _land(run: Run, branch: str, onto: str | None) -> None:
    """Fast-forward the user's branch, and remove the worktree."""
    repo = run.module.repo
    with locked(run.inv, repo, f"run {run.id}") as (inv, _):
        for other in run.ledger.runs(status="paused", tree=repo.root):
            # Its contract would blame the calling agent for our commits.
            if any(flow.waiting and flow.waiting[0] == "inline" for flow in stored_flows(run.ledger, other.id)):
                hint = f"finish or cancel run {other.id}, then `bus-dev flow continue {run.id}` lands them"
                raise Failure(f"the commits cannot land while an agent works on run {other.id} in {repo.root}", hint)
        # A hook that calls bus-dev needs the token to join our lock.
        for warning in gitops.fast_forward(replace(repo, env=inv.env), branch, onto=onto):
            run.inv.warn(warning)
    run.inv.note(f"fast-forwarded {onto or 'HEAD'} to {str(repo.head())[:7]}")
    worktrees.remove(run, repo, branch)


def _branch(launch: Launch) -> str:
    return f"{launch.branch}-again{launch.landings}" if launch.landings else launch.branch


def _apply_anew(run: Run, within: Within, launch: Launch) -> None:
    home, old, new = run.module.repo, _branch(launch), _branch(replace(launch, landings=launch.landings + 1))
    run.inv.note(f"{launch.onto or 'HEAD'} has moved, so the commits are applied anew and verified again")
    with worktrees.worktree(run, within, new, home) as (inner, _):
        try:
            gitops.apply_commits(inner.module.repo, old)
        except gitops.ConflictError as error:
            conflict = error
        else:
            launch.landings += 1
            launch.save(run.ledger, within.key)
            worktrees.remove(run, inner.module.repo, old)
            return
    worktrees.remove(run, home, new)
    raise conflict


def _verify_again(run: Run, within: Within, launch: Launch, cli: Cli) -> int:
    for task in launch.tasks:
        place = replace(within, key=f"{within.key}/{task}-again{launch.landings}")
        if code := run_flow(run, place, "reverify", {"task": task}, cli):
            return code
    return 0
