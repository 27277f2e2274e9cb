"""The one way onto a user's branch: the commit that lands has passed the checks, in a clean checkout."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import busdev_gitops as gitops
from busdev_lock import LockCancelled
from busdev_runner.checks import DEFAULT_CHECKS
from busdev_runner.clean_checks import CleanChecks
from busdev_runner.contracts.secrets import refuse_commits
from busdev_runner.errors import Failure, Outage
from busdev_runner.gate_checks import check_commit, commands_of
from busdev_runner.ledger.ledger import NO_FAULT
from busdev_runner.locking import locked
from busdev_runner.workspace import Run, Workspace
from busdev_tokens import SCRIPT_SUFFIXES
from busdev_workflows.progress import stored_flows

_TRIES = 3
_PATIENCE_SECONDS = 10


class GateRefused(Failure):
    """The checks fail on the commit that was to land."""


def land(
    run: Run,
    branch: str,
    onto: str | None,
    *,
    base: str | None = None,
    proofs: Sequence[str] = (),
    copies: bool = True,
    checked: bool = True,
) -> str:
    """Bring the commits of `branch` since `base` to `onto` (None: a detached HEAD), and give its new tip.

    `run` is in the user's checkout. If `onto` has moved, it gets `copies`, or else `BranchMovedError` is raised.
    Only a flow of the user's own that runs no check may say that it is not `checked`.
    """
    for tries_left in reversed(range(_TRIES)):
        repo = run.workspace.repo
        if (old := repo.commit_id(f"refs/heads/{onto}" if onto else "HEAD")) is None:
            raise Failure(f"the branch {onto} is gone, so {branch} cannot land", f"`git merge {branch}` takes its work")
        new = gitops.commit_to_land(repo, branch, f"refs/heads/{onto}" if onto else "HEAD", base=base, copies=copies)
        refuse_commits(run.workspace, new, [old], f"{branch} did not land")
        if checked and new != old:
            _pass_gate(run, branch, old, new, proofs)
        try:
            with _holding_checkout(run, onto) as holder:
                for warning in gitops.move_branch(holder, onto, old, new):
                    run.warn(warning)
        except gitops.BranchMovedError:
            if not tries_left:
                raise
        else:
            break
    run.note(f"fast-forwarded {onto or 'HEAD'} to {new[:7]}")
    return new


def _pass_gate(run: Run, branch: str, old: str, new: str, proofs: Sequence[str]) -> None:
    # As its own origin, it lends the clean checkout no more than it would a worktree.
    home = _with_committed_checks(run.workspace, old, new)
    workspace = replace(home, origin=home, outer=run)
    clean = CleanChecks(workspace)
    # A review that finds the checks broken must be able to say so in a feature's file.
    if not commands_of(workspace, proofs) or (not proofs and clean.fingerprint(old) == clean.fingerprint(new)):
        return
    if not (result := check_commit(workspace, new, proofs)).passed:
        run.note("\n\n".join(one.report() for one in result.results if one.problem))
        raise GateRefused(f"{branch} did not land, since {result.error}", "correct that on the branch, and try again")


def _with_committed_checks(workspace: Workspace, *commits: str) -> Workspace:
    """Unless the settings name the checks, the commits do: the user's checkout may have others."""
    if workspace.settings.checks is not None:
        return workspace
    trees = [gitops.CommitFiles(workspace.repo, commit, workspace.scope) for commit in commits]
    names = tuple(
        name
        for name in DEFAULT_CHECKS
        if any(f".bus/dev/{name}{suffix}" in tree for tree in trees for suffix in SCRIPT_SUFFIXES)
    )
    return workspace.with_settings(replace(workspace.settings, checks=names)) if names else workspace


@contextmanager
def _holding_checkout(run: Run, onto: str | None) -> Iterator[gitops.Repository]:
    """Give the user's repository while nothing else of ours works in the checkout that has the branch."""
    repo = run.workspace.repo
    if (checkout := gitops.checkout_of(repo, onto) if onto else repo) is None:
        yield repo
        return
    with ExitStack() as stack:
        try:
            patience = _PATIENCE_SECONDS if run.host.unattended else None
            env, _ = stack.enter_context(locked(run.host, run.workspace.env, checkout, f"run {run.id}", patience))
        except LockCancelled:
            run.cancel.check()
            message = f"commits wait to land while another bus-dev holds the lock on {checkout.root}"
            run.ledger.remember(NO_FAULT, str(run.id), message)
            raise Outage(message, "a later tick lands them") from None
        for other in run.ledger.runs(status="paused", tree=checkout.root):
            # Its contract would blame the calling agent for our commits.
            if any(flow.waiting and flow.waiting[0] == "inline" for flow in stored_flows(run.ledger, other.id)):
                hint = f"finish or cancel run {other.id}, then `bus-dev flow continue {run.id}` lands them"
                message = f"the commits cannot land while an agent works on run {other.id} in {checkout.root}"
                raise Failure(message, hint)
        # A hook that calls bus-dev needs the token to join our lock.
        yield replace(repo, env=env)
