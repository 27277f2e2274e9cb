"""`try`: a prepared checkout of a change's branch. It lasts until the change ends."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import busdev_gitops as gitops
from busdev_runner import Failure, Paused, UsageError, Workspace, catalog, run_script
from busdev_runner.checks import prepared_workspace, set_up
from busdev_runner.project import keeping_hooks, module_with_script
from busdev_workflows.changes.branches import tip_of, trial_branch
from busdev_workflows.changes.locks import in_turn, using_trial
from busdev_workflows.changes.model import Change
from busdev_workflows.changes.observe import refresh
from busdev_workflows.changes.reconcile import add_trial, discard_trial
from busdev_workflows.changes.view import View
from busdev_workflows.commands.choosing import workspace_of
from busdev_workflows.hints import command, refuse_agents
from busdev_workflows.inspecting.choosing import viewed_run
from busdev_workflows.landing.gate import using_checks


def try_checkout(workspace: Workspace, run_id: int | None = None) -> Path:
    """The module's folder in a checkout of the run's branch, with its dependencies in place."""
    home, change = _chosen(workspace, run_id)
    with _trial(home, change) as there:
        return there.root


def try_script(workspace: Workspace, name: str, run_id: int | None = None) -> None:
    """Run a script action in that checkout. Like any that a person types, it is not confined."""
    home, change = _chosen(workspace, run_id)
    if name not in home.guessed:
        catalog(home).script(name)
    with _trial(home, change) as there, keeping_hooks(there):
        home.note(f"running {name} in {there.root}, without a sandbox")
        ended = run_script(there, name, defined_in=module_with_script(there, name))
    if ended.code:
        raise Failure(f"{name} exited with code {ended.code}", code=ended.code)


def _chosen(workspace: Workspace, run_id: int | None) -> tuple[Workspace, Change]:
    refuse_agents(workspace, "make a checkout")
    view = viewed_run(workspace, run_id, prefer_waiting=True)
    change = view.change
    if change is None or change.work is None or not change.has_waiting_branch:
        raise _no_branch(workspace, view)
    return using_checks(workspace_of(workspace, view), change.work.checks, change.work.guessed), change


def _no_branch(workspace: Workspace, view: View) -> UsageError:
    change = view.change
    hint = f"`{command(workspace, 'show', view.run.id)}` says where it stands"
    if change and change.worktree and (worktree := gitops.find_worktree(workspace.repo, change.work_branch)):
        hint = f"its unfinished work is in {worktree.root}"
    return UsageError(f"run {view.run.id} has no branch that waits", hint)


@contextmanager
def _trial(home: Workspace, change: Change) -> Iterator[Workspace]:
    # Standard output is kept for the path, or for the script.
    quiet = home.with_host(home.host.with_results_as_progress())
    try:
        with using_trial(home, change):
            with in_turn(home, "try", change.key), home.phase(f"preparing a checkout of {change.branch}"):
                there = _prepared(quiet, change)
            yield there.with_host(home.host)
    finally:
        # The change may have ended meanwhile, and then its checkout goes now.
        if not home.cancel():
            refresh(quiet)


def _prepared(home: Workspace, change: Change) -> Workspace:
    assert change.work
    tip = tip_of(home, change.branch) or change.work.tip
    checkout = gitops.find_worktree(home.repo, trial_branch(change))
    is_new = False
    if checkout is None or not _catch_up(checkout, change, tip):
        discard_trial(home, change)
        checkout = add_trial(home, change, tip)
        is_new = True
    there = prepared_workspace(home, checkout)
    if checkout.head() != tip or gitops.uncommitted(checkout):
        hint = f"to make them a part of the change, commit them on {change.branch}"
        home.warn(f"{checkout.root} has edits that `accept` will not land", hint)
    _set_up(there)
    if is_new:
        if not home.settings.worktree.setup:  # Another version of an installer may respell the lock file.
            gitops.discard_changes(checkout)
        gitops.note_untouched(checkout)
    return there


def _catch_up(checkout: gitops.Repository, change: Change, tip: str) -> bool:
    """Bring the branch's new commits under the user's edits. Tells whether the checkout has them now."""
    head = str(checkout.head())
    shared = checkout.line("merge-base", head, tip)
    if shared == tip:
        return True
    if shared == head and checkout.branch() == trial_branch(change):
        with suppress(gitops.ConflictError):
            gitops.move_worktree(checkout, gitops.freeze(checkout), tip)
            return True
    return False


def _set_up(there: Workspace) -> None:
    try:
        result = set_up(there, echo=True)
    except Paused as error:
        there.warn(str(error), f"install them in {there.root}")
        return
    if result and result.problem:
        hint = f"the checkout is {there.root}; put that right, and try again"
        raise Failure(f"the set-up, {result.command}, failed ({result.problem})", hint)
