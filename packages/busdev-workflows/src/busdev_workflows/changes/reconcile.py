"""Makes a change's worktree and branches match its row. Nothing else makes or removes them. It can be repeated."""

from __future__ import annotations

import itertools
import shlex
from contextlib import suppress
from pathlib import Path

import busdev_gitops as gitops
from busdev_lock import lock_file
from busdev_runner import Workspace, listed
from busdev_runner.ledger import Ledger
from busdev_workflows.changes import events, store
from busdev_workflows.changes.branches import WORK_PREFIX, all_tips, ref_of, tip_of, trial_branch
from busdev_workflows.changes.locks import trial_mark
from busdev_workflows.changes.model import Building, Change, Landed, Rejected
from busdev_workflows.changes.moving import move_forward


def reconcile(workspace: Workspace, change: Change) -> list[str]:
    """Gives a line for each branch that was removed with work that no other branch has."""
    lines: list[str] = []
    is_finished = True
    if change.work_branch and change.worktree:
        if isinstance(change.state, Building) and not change.worktree.in_use:
            gitops.add_worktree(workspace.repo, change.work_branch, start=change.worktree.start)
    elif change.work_branch:
        # A branch that was delivered is the user's to move, rename or delete.
        if change.has_waiting_branch and not store.is_reconciled(Ledger.of(workspace.repo), change.key):
            _deliver(workspace, change)
        is_finished = _clear_away(workspace, change, lines)
    if change.has_ended and not _end_trial(workspace, change):
        is_finished = False
    if is_finished:
        store.mark_reconciled(Ledger.of(workspace.repo), change)
    return lines


def has_lost_worktree(workspace: Workspace, change: Change) -> bool:
    """Whether the user has removed a worktree with work in it."""
    in_use = change.worktree is not None and change.worktree.in_use
    return in_use and gitops.find_worktree(workspace.repo, change.work_branch) is None


def work_branches(workspace: Workspace, change: Change) -> list[str]:
    """Those of a change and of its tasks that are there."""
    own = change.work_branch
    return [branch for branch in all_tips(workspace) if branch == own or branch.startswith(f"{own}-")] if own else []


def remove_merged(workspace: Workspace, branch: str, into: str = "HEAD") -> None:
    """Remove a branch and its worktree. It refuses if `into` lacks any of their work."""
    gitops.remove_worktree(workspace.repo, branch, into=into)


def add_trial(workspace: Workspace, change: Change, tip: str) -> gitops.Repository:
    """The checkout of `try`. It has a branch of its own, so the change's stays free to be revised and landed."""
    return gitops.add_worktree(workspace.repo, trial_branch(change), start=tip)


def discard_trial(workspace: Workspace, change: Change) -> None:
    """Remove that checkout, if there is one. All that the user did there is kept."""
    assert change.work
    repo, branch = workspace.repo, trial_branch(change)
    folder = Ledger.of(repo).run_folder(change.id) / "patches"
    patches = (folder / f"try-{number}.patch" for number in itertools.count(1))
    patch = next(path for path in patches if not path.exists() and not path.with_suffix(".files").exists())
    if worktree := gitops.find_worktree(repo, branch):
        from busdev_runner.checks import tear_down

        tear_down(workspace, worktree)
    if gitops.discard_worktree(repo, branch, patch, base=change.work.tip):
        hint = f"`git apply {shlex.quote(str(patch))}` brings them back"
        workspace.warn(f"the edits in the checkout of `try` are no part of run {change.id}, and were set aside", hint)
    if (files := patch.with_suffix(".files")).exists():
        workspace.note(f"the ignored files that were written in the checkout of `try` are kept in {files}")


def _end_trial(workspace: Workspace, change: Change) -> bool:
    """Tells whether it is gone. One that is in use goes with a later command."""
    mark = trial_mark(workspace, change)
    if not mark.exists():
        return True
    worktree = gitops.find_worktree(workspace.repo, trial_branch(change))
    with mark.open("a") as file:
        if not lock_file(file, wait=False) or (worktree and worktree.root == workspace.repo.root):
            return False
        try:
            discard_trial(workspace, change)
        except gitops.GitError as error:
            workspace.warn(f"{error}; it was kept", error.hint)
            return False
        mark.unlink(missing_ok=True)
    return True


def _deliver(workspace: Workspace, change: Change) -> None:
    assert change.work
    tip = tip_of(workspace, change.branch)
    if tip == change.work.tip:
        return
    gitops.copy_submodule_work(workspace.repo, change.work_branch)
    if tip is None:
        workspace.repo.git("update-ref", "-m", "bus-dev: deliver", ref_of(change.branch), change.work.tip, "")
        tip = change.work.tip
    # The user may have moved it elsewhere just now. The next look at Git follows that.
    with suppress(gitops.BranchMovedError):
        move_forward(workspace, change.branch, tip, change.work.tip)


def _clear_away(workspace: Workspace, change: Change, lines: list[str]) -> bool:
    """Tells whether all is gone that should be."""
    if change.state == Rejected("abandoned"):
        return True
    branches = work_branches(workspace, change)
    is_over = isinstance(change.state, Landed | Rejected)
    if is_over and change.branch and change.work and change.branch != change.base:
        branches += workspace.repo.branches(change.branch)
    is_finished = True
    for branch in branches:
        try:
            if line := _remove(workspace, change, branch):
                lines.append(line)
        except gitops.GitError as error:
            is_checked_out = gitops.checkout_of(workspace.repo, branch) is not None
            if is_checked_out and gitops.find_worktree(workspace.repo, branch) is None:
                is_finished = False  # It goes once the user has switched to another branch.
            else:
                workspace.warn(f"{error}; it was kept", error.hint)
    if change.has_ended:
        _end_parts(Ledger.of(workspace.repo), change)
        gitops.remove_abandoned_checkouts(workspace.repo)
    return is_finished


def _remove(workspace: Workspace, change: Change, branch: str) -> str | None:
    """Work that is safe elsewhere goes quietly. Any other becomes a patch, except on the branch of landed work."""
    repo = workspace.repo
    folder = Ledger.of(repo).run_folder(change.id) / "patches"
    name = branch.removeprefix(WORK_PREFIX).replace("/", "-")
    # A later revision's patch must not replace an earlier one's.
    if branch != change.branch and (attempt := len(change.request.revisions) + change.repairs):
        name += f".{attempt}"
    patch = folder / f"{name}.patch"
    worktree = gitops.find_worktree(repo, branch)
    if worktree:
        from busdev_runner.checks import tear_down

        tear_down(workspace, worktree)
    if change.work and not isinstance(change.state, Rejected):
        try:
            _save_unseen(workspace, worktree, patch)
            remove_merged(workspace, branch, _safe_place(change))
        except gitops.GitError:
            if isinstance(change.state, Landed) and branch == change.holder:
                raise
        else:
            return None
    start = change.work.start if change.work else _start_of(workspace, change)
    if not gitops.discard_worktree(repo, branch, patch, base=start):
        return None
    return f"removed {branch}; `git apply {shlex.quote(str(patch))}` brings its changes back"


def _safe_place(change: Change) -> str:
    """A commit that holds all of the change's finished work."""
    assert change.work
    if isinstance(change.state, Landed):
        return ref_of(change.base)
    return ref_of(change.branch) if change.has_waiting_branch else change.work.tip


def _start_of(workspace: Workspace, change: Change) -> str | None:
    """What unfinished work is a patch against: a branch that it was to go on with, or its base."""
    return (change.branch and tip_of(workspace, change.branch)) or tip_of(workspace, change.base)


def _save_unseen(workspace: Workspace, worktree: gitops.Repository | None, patch: Path) -> None:
    """Keep what was written in a worktree that no commit holds: ignored files and nested repositories."""
    home = (workspace.origin or workspace).repo
    if worktree and (paths := gitops.written_unseen(worktree, home, build_output=False)):
        folder = patch.with_suffix(".files")
        gitops.save_files(worktree, paths, folder)
        workspace.note(f"no commit holds {listed(paths)}, so that is kept in {folder}")


def _end_parts(ledger: Ledger, change: Change) -> None:
    """Their worktrees have gone with the change's own."""
    for part in store.of_run(ledger, change.id):
        if part.key.startswith(f"{change.key}/") and (part.worktree or not part.has_ended):
            store.mark_reconciled(ledger, store.apply(ledger, part.key, events.Dropped()))
