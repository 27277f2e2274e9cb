"""What a commit must pass before it reaches a branch: the checks in a clean checkout, and a search for secrets."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import busdev_gitops as gitops
from busdev_runner import Run, Workspace, listed
from busdev_runner.checks import (
    DEFAULT_CHECKS,
    CleanChecks,
    Verdict,
    check_commands,
    check_commit,
    check_names,
    with_touched_packages,
)
from busdev_runner.confinement import guard_for
from busdev_tokens import SCRIPT_SUFFIXES
from busdev_workflows.changes.model import Work


def verdict_on(run: Run, start: str, new: str, works: Sequence[Work]) -> Verdict:
    """The judgement of the commit `new`, which is `start` with these works. It is empty if that needs no checks."""
    if new == start or not any(work.checked for work in works):
        return Verdict([])
    proofs = [proof for work in works for proof in work.proofs]
    workspace = with_touched_packages(checking_workspace(run, works[0], start, new), start, new)
    clean = CleanChecks(workspace)
    # A review that finds the checks broken must be able to say so in a feature's file.
    if not check_commands(workspace, proofs) or (not proofs and clean.fingerprint(start) == clean.fingerprint(new)):
        return Verdict([])
    return check_commit(workspace, new, proofs, start)


def checking_workspace(run: Run, work: Work, *commits: str) -> Workspace:
    """Its clean checkouts get only the files that a worktree would get."""
    home = _with_committed_checks(using_checks(run.workspace, work.checks, work.guessed), commits)
    return replace(home, origin=home.origin or home, outer=run)


def using_checks(workspace: Workspace, checks: Sequence[str] | None, guessed: Mapping[str, str]) -> Workspace:
    """The workspace with a change's own checks, where it has none."""
    if checks is None or check_names(workspace):
        return workspace
    is_guessing = workspace.checks_packages or (workspace.settings.checks is None and guessed.keys() >= set(checks))
    return replace(workspace.with_checks(tuple(checks)), guessed=guessed, checks_packages=is_guessing)


def _with_committed_checks(workspace: Workspace, commits: Sequence[str]) -> Workspace:
    """Unless the settings name the checks, the commits do: the user's checkout may have others."""
    if workspace.settings.checks is not None:
        return workspace
    trees = [gitops.CommitFiles(workspace.repo, commit, workspace.scope) for commit in commits]

    def is_committed(name: str, trees: Iterable[gitops.CommitFiles]) -> bool:
        return any(f".bus/dev/{name}{suffix}" in tree for tree in trees for suffix in SCRIPT_SUFFIXES)

    def is_lent(name: str) -> bool:
        if name not in check_names(workspace):
            return False
        return not is_committed(name, [gitops.CommitFiles(workspace.repo, "HEAD", workspace.scope)])

    names = tuple(name for name in DEFAULT_CHECKS if is_committed(name, trees) or is_lent(name))
    return workspace.with_checks(names) if names else workspace


def name_autorun_files(run: Run, branch: str, work: Work) -> list[str]:
    """Once landed, they run outside the sandbox. Gives those that `sandbox.write` does not allow."""
    guard = guard_for(run.workspace)
    if paths := guard.changed_between(work.start, work.tip):
        run.warn_once(f"{branch} changes files that run by themselves: {listed(paths)}", "review them with care")
    return [path for path in paths if not guard.allows(path)]
