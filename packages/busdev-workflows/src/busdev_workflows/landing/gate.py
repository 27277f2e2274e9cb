"""What a commit must pass before it reaches a branch: the checks in a clean checkout, and a search for secrets."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import busdev_gitops as gitops
from busdev_runner import Run, Workspace, listed
from busdev_runner.checks import DEFAULT_CHECKS, CleanChecks, GateResult, check_commit, check_names, commands_of
from busdev_runner.confinement import guard_for
from busdev_tokens import SCRIPT_SUFFIXES
from busdev_workflows.changes.model import Work


def failing_checks(run: Run, old: str, new: str, works: Sequence[Work]) -> GateResult | None:
    """The result on the commit `new`, which is `old` with these works, unless that passes or needs no checks."""
    if new == old or not any(work.checked for work in works):
        return None
    proofs = [proof for work in works for proof in work.proofs]
    workspace = checking_workspace(run, works[0], old, new)
    clean = CleanChecks(workspace)
    # A review that finds the checks broken must be able to say so in a feature's file.
    if not commands_of(workspace, proofs) or (not proofs and clean.fingerprint(old) == clean.fingerprint(new)):
        return None
    result = check_commit(workspace, new, proofs)
    return None if result.passed else result


def checking_workspace(run: Run, work: Work, *commits: str) -> Workspace:
    """Its clean checkouts get only the files that a worktree would get."""
    home = _with_committed_checks(using_checks(run.workspace, work.checks), commits)
    return replace(home, origin=home.origin or home, outer=run)


def using_checks(workspace: Workspace, checks: Sequence[str] | None) -> Workspace:
    """The workspace with a change's own checks, where it has none."""
    if checks is None or check_names(workspace):
        return workspace
    return workspace.with_settings(replace(workspace.settings, checks=tuple(checks)))


def _with_committed_checks(workspace: Workspace, commits: Sequence[str]) -> Workspace:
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


def output_of(result: GateResult) -> str:
    return "\n\n".join(one.report() for one in result.results if one.problem)


def name_autorun_files(run: Run, branch: str, work: Work) -> list[str]:
    """Once landed, they run outside the sandbox. Gives those that `sandbox.write` does not allow."""
    guard = guard_for(run.workspace)
    if paths := guard.changed_between(work.start, work.tip):
        run.warn_once(f"{branch} changes files that run by themselves: {listed(paths)}", "review them with care")
    return [path for path in paths if not guard.allows(path)]
