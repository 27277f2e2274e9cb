"""The worktrees of a run: working in one, and removing it or telling of it."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from contextlib import contextmanager

import busdev_gitops as gitops
from busdev_runner.checkouts import prepared_workspace, tear_down
from busdev_runner.checks import set_up
from busdev_runner.errors import Failure
from busdev_runner.installing import due_setup, has_set_up
from busdev_runner.step import open_step
from busdev_runner.text import listed
from busdev_runner.workspace import Run
from busdev_workflows.launches import stored_launch


@contextmanager
def worktree(run: Run, branch: str, base: gitops.Repository, start: str | None = None) -> Iterator[Run]:
    """The same run in the worktree of `branch`. If that is not there, it is made from `start`, or HEAD of `base`."""
    repo = gitops.add_worktree(base, branch, start=start)
    run.ledger.remember("worktree", branch, str(repo.root))
    if not gitops.is_prepared(repo):
        run.note(f"working in {repo.root}, on the branch {branch}")
    workspace = prepared_workspace(run.workspace, repo)
    with run.at(workspace).in_flow(None, run.task).workspace.run(f"run {run.id}") as locked_run:
        inner = locked_run.in_flow(None, run.task)
        if not has_set_up(workspace):
            _set_up(inner)
        yield inner


def is_lost(run: Run, branch: str) -> bool:
    """Whether someone has removed a worktree that the run still needs."""
    return bool(run.ledger.fact("worktree", branch)) and gitops.find_worktree(run.workspace.repo, branch) is None


def _set_up(run: Run) -> None:
    """A worktree that has work in it is left to the checks, where a set-up that fails can be given to an agent."""
    workspace = run.workspace
    is_untouched = not gitops.uncommitted(workspace.repo)
    if not (is_untouched or workspace.settings.worktree.setup) or (script := due_setup(workspace)) is None:
        return
    with open_step(run, script[0], builtin=False):
        if (result := set_up(workspace, echo=True)) and result.problem:
            raise Failure(f"the worktree's set-up, {result.command}, failed ({result.problem})", "see `worktree.setup`")
    if not workspace.settings.worktree.setup:  # Another version of an installer may respell the lock file.
        gitops.discard_changes(workspace.repo)


def remove(run: Run, holder: gitops.Repository, branch: str, *, into: str = "HEAD") -> None:
    """Remove a worktree whose commits `holder` has, in the commit `into`. One that holds anything else stays."""
    run.ledger.forget("worktree", branch)
    try:
        save_unseen(run, branch)
        tear_down(run.workspace, gitops.find_worktree(holder, branch))
        gitops.remove_worktree(holder, branch, into=into)
    except gitops.GitError as error:
        run.warn(f"{error}; it was kept", error.hint)


def save_unseen(run: Run, branch: str) -> None:
    """Keep what was written in a worktree that no commit holds: ignored files and nested repositories."""
    home = (run.workspace.origin or run.workspace).repo
    worktree = gitops.find_worktree(home, branch)
    if worktree and (paths := gitops.written_unseen(worktree, home, build_output=False)):
        folder = run.folder / "patches" / f"{branch.removeprefix('bus-dev/')}.files"
        gitops.save_files(worktree, paths, folder)
        run.note(f"no commit holds {listed(paths)}, so that is kept in {folder}")


def leave_kept(run: Run, *, resumable: bool) -> None:
    """Make each worktree that stays safe to merge by hand, and say how to resume, merge or discard it."""
    for branch in sorted(run.ledger.facts("worktree", f"bus-dev/run-{run.id}")):
        if branch.split("-")[2] != str(run.id) or (kept := gitops.find_worktree(run.workspace.repo, branch)) is None:
            continue
        gitops.keep_submodule_commits(run.workspace.repo, branch)
        # `do` offers its own three answers.
        if run.host.unattended or ((launch := stored_launch(run.ledger, run.id)) and launch.title):
            continue
        ways = {"resume": f"bus-dev flow continue {run.id}"} if resumable else {}
        ways["merge"] = f"git merge {branch}" + "  # Commit its files first." * bool(gitops.status(kept).dirty)
        ways["discard"] = f"git worktree remove --force {shlex.quote(str(kept.root))} && git branch -D {branch}"
        lines = "".join(f"\n  {way + ':':9}{line}" for way, line in ways.items())
        run.note(f"kept the worktree {kept.root}{lines}")
