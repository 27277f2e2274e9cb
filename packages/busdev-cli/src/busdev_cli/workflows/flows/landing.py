"""`--worktree`: does a launch's work on a branch of its own, and brings the commits to the user's."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING

import busdev_gitops as gitops
from busdev_cli.errors import Failure
from busdev_cli.services.locking import locked
from busdev_cli.settings.project import FILE
from busdev_cli.state.ledger import HITCH
from busdev_cli.state.run import Run
from busdev_cli.text import listed
from busdev_cli.within import Within
from busdev_cli.workflows.checking import run_checks
from busdev_cli.workflows.flows import worktrees
from busdev_cli.workflows.flows.library import Cli
from busdev_cli.workflows.flows.machine import run_flow
from busdev_cli.workflows.flows.progress import stored_flows
from busdev_lock import LockCancelled

if TYPE_CHECKING:
    from busdev_cli.workflows.flows.launch import Launch

_LANDINGS = 3
_PATIENCE_SECONDS = 10


def in_worktree(
    run: Run, within: Within, launch: Launch, cli: Cli, work: Callable[[Run, Within, Launch, Cli], int]
) -> int:
    """Give the exit code of `work`. If that is 0, the user's branch has its commits."""
    if worktrees.is_lost(run, _branch(launch)):
        raise Failure(f"the worktree of {_branch(launch)} is gone, so run {run.id} cannot go on", "start a new run")
    while True:
        with worktrees.worktree(run, within, _branch(launch), run.module.repo) as (inner, inside):
            if launch.base is None:
                _begin(inner, inside, launch)
            if launch.verified != inner.module.repo.head():
                if code := (_verify_again if launch.verified else work)(inner, inside, launch, cli):
                    return code
                launch.verified, launch.rechecks = inner.module.repo.head(), launch.rechecks + bool(launch.verified)
                launch.save(run.ledger, within.key)
        try:
            _land(run, within, launch)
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


def _begin(run: Run, within: Within, launch: Launch) -> None:
    # With nobody watching, agents would be paid to mend a check that lacks only an ignored file, such as node_modules.
    results = run_checks(run, echo=True) if run.inv.unattended and launch.tasks else []
    if failed := [result.command for result in results if result.problem]:
        message = f"the checks fail in a fresh worktree: {listed(failed)}"
        hint = f"commit what they need, or set `worktree.copy` or `worktree.setup` in {FILE}"
        run.ledger.remember(HITCH, str(run.id), f"{message}; {hint}")
        raise Failure(message, hint)
    launch.base = run.module.repo.head()
    launch.save(run.ledger, within.key)


def _land(run: Run, within: Within, launch: Launch) -> None:
    """Fast-forward the user's branch, and remove the worktree."""
    repo, branch, onto = run.module.repo, _branch(launch), launch.onto
    with ExitStack() as stack:
        try:
            patience = _PATIENCE_SECONDS if run.inv.unattended else None
            inv, _ = stack.enter_context(locked(run.inv, repo, f"run {run.id}", patience))
        except LockCancelled:
            run.inv.cancel.check()
            within.session.outage = f"commits wait to land while another bus-dev holds the lock on {repo.root}"
            run.ledger.remember(HITCH, str(run.id), within.session.outage)
            raise Failure(within.session.outage, "a later tick lands them") from None
        for other in run.ledger.runs(status="paused", tree=repo.root):
            # Its contract would blame the calling agent for our commits.
            if any(flow.waiting and flow.waiting[0] == "inline" for flow in stored_flows(run.ledger, other.id)):
                hint = f"finish or cancel run {other.id}, then `bus-dev flow continue {run.id}` lands them"
                raise Failure(f"the commits cannot land while an agent works on run {other.id} in {repo.root}", hint)
        # A hook that calls bus-dev needs the token to join our lock.
        for warning in gitops.fast_forward(replace(repo, env=inv.env), branch, onto=onto, base=launch.base):
            run.inv.warn(warning)
    run.inv.note(f"fast-forwarded {onto or 'HEAD'} to {str(repo.head())[:7]}")
    worktrees.remove(run, repo, branch)


def _branch(launch: Launch) -> str:
    return f"{launch.branch}-again{launch.landings}" if launch.landings else launch.branch


def _apply_anew(run: Run, within: Within, launch: Launch) -> None:
    home, old, new = run.module.repo, _branch(launch), _branch(replace(launch, landings=launch.landings + 1))
    run.inv.note(f"{launch.onto or 'HEAD'} has moved, so the commits are applied anew and verified again")
    with worktrees.worktree(run, within, new, home) as (inner, _):
        base = inner.module.repo.head()
        try:
            gitops.apply_commits(inner.module.repo, old, base=launch.base)
        except gitops.ConflictError as error:
            conflict = error
        else:
            launch.base, launch.landings = base, launch.landings + 1
            launch.save(run.ledger, within.key)
            worktrees.remove(run, inner.module.repo, old)
            return
    worktrees.remove(run, home, new)
    raise conflict


def _verify_again(run: Run, within: Within, launch: Launch, cli: Cli) -> int:
    """The commits were applied anew, or someone has added to them."""
    for task in launch.tasks:
        place = replace(within, key=f"{within.key}/{task}-again{launch.rechecks}")
        if code := run_flow(run, place, "reverify", {"task": task}, cli):
            return code
    features = launch.values.get({"assess": "feature", "move": "features"}.get(launch.flow, ""), "")
    for feature in filter(None, features.split(",")):
        if code := cli.execute(["@feature", "check", feature], run.inv):
            run.ledger.remember(HITCH, str(run.id), "")
            return code
    return 0
