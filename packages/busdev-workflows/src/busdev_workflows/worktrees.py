"""The worktrees of a run: working in one, and removing it or telling of it."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import busdev_gitops as gitops
from busdev_runner.checks import check_names, run_check
from busdev_runner.errors import Failure
from busdev_runner.step import open_step
from busdev_runner.workspace import Run


@contextmanager
def worktree(run: Run, branch: str, base: gitops.Repository) -> Iterator[Run]:
    """The same run in the worktree of `branch`, which is made from the last commit of `base` if it is not there."""
    home, settings = run.workspace, run.workspace.settings.worktree
    copy = [home.in_repo(path) for path in settings.copy]
    # An editable install in the main checkout's environment would test the wrong code.
    env = gitops.leave_virtualenv(run.workspace.env, home.repo)
    repo = replace(gitops.add_worktree(base, branch, copy), env=env)
    run.ledger.remember("worktree", branch, str(repo.root))
    root = repo.root / home.scope
    # The settings are those of the origin, so that no limit or check is left behind.
    workspace = replace(home, root=root, cwd=root, repository=repo, env=env)
    workspace = workspace.with_settings(replace(home.settings, checks=check_names(home)))
    with run.at(workspace).in_flow(None, run.task).workspace.run(f"run {run.id}") as locked_run:
        inner = locked_run.in_flow(None, run.task)
        ready = repo.git_dir / "bus-dev-set-up"
        if not ready.exists():
            workspace.note(f"working in {repo.root}, on the branch {branch}")
            if settings.setup:
                _set_up(inner, settings.setup)
            ready.touch()
        yield inner


def is_lost(run: Run, branch: str) -> bool:
    """Whether someone has removed a worktree that the run still needs."""
    return bool(run.ledger.fact("worktree", branch)) and gitops.find_worktree(run.workspace.repo, branch) is None


def _set_up(run: Run, name: str) -> None:
    with open_step(run, name, builtin=False) as step:
        result = run_check(run.workspace, name, echo=True, on_start=step.started)
        if result.problem:
            raise Failure(f"the worktree's set-up, {name}, failed ({result.problem})", "see `worktree.setup`")


def remove(run: Run, holder: gitops.Repository, branch: str) -> None:
    """Remove a worktree whose commits `holder` has. One that holds anything else stays."""
    run.ledger.forget("worktree", branch)
    try:
        gitops.remove_worktree(holder, branch)
    except gitops.GitError as error:
        run.warn(f"{error}; it was kept", error.hint)


def leave_kept(run: Run, *, resumable: bool) -> None:
    """Make each worktree that stays safe to merge by hand, and say how to resume, merge or discard it."""
    for branch in sorted(run.ledger.facts("worktree", f"bus-dev/run-{run.id}")):
        if branch.split("-")[2] != str(run.id) or (kept := gitops.find_worktree(run.workspace.repo, branch)) is None:
            continue
        gitops.keep_submodule_commits(run.workspace.repo, branch)
        if run.host.unattended:
            continue
        ways = {"resume": f"bus-dev flow continue {run.id}"} if resumable else {}
        ways["merge"] = f"git merge {branch}" + "  # Commit its files first." * bool(gitops.status(kept).dirty)
        ways["discard"] = f"git worktree remove --force {shlex.quote(str(kept.root))} && git branch -D {branch}"
        lines = "".join(f"\n  {way + ':':9}{line}" for way, line in ways.items())
        run.note(f"kept the worktree {kept.root}{lines}")
