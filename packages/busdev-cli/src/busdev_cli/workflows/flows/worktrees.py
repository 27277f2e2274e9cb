"""Runs flows in a worktree, and brings their commits back."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import busdev_gitops as gitops
from busdev_cli.errors import Failure
from busdev_cli.module import Module
from busdev_cli.runner import open_run, open_step
from busdev_cli.services.checks import run_check
from busdev_cli.services.locking import locked
from busdev_cli.state.run import Run
from busdev_cli.within import Within


@contextmanager
def worktree(run: Run, within: Within, branch: str, base: gitops.Repository) -> Iterator[tuple[Run, Within]]:
    """The same run in the worktree of `branch`, which is made from the last commit of `base` if it is not there."""
    home, settings = run.module, run.project.worktree
    copy = [f"{home.scope}/{path}".lstrip("/") for path in settings.copy]
    # An editable install in the main checkout's environment would test the wrong code.
    env = gitops.leave_virtualenv(run.inv.env, home.repo)
    repo = replace(gitops.add_worktree(base, branch, copy), env=env)
    module = Module(repo.root / home.scope, home.name, repo)
    within = replace(within, root=module.root, claim=None, flags=replace(within.flags, worktree=True))
    inv = replace(run.inv, cwd=module.root, env=env, within=within)
    with open_run(inv, module, f"run {run.id}") as inner:
        ready = repo.git_dir / "bus-dev-set-up"
        if not ready.exists():
            inv.note(f"working in {repo.root}, on the branch {branch}")
            if settings.setup:
                _set_up(inner, settings.setup)
            ready.touch()
        yield inner, within


def _set_up(run: Run, name: str) -> None:
    with open_step(run, name, builtin=False) as step:
        result = run_check(run.inv, run.module, name, echo=True, on_start=step.record.started)
        if result.problem:
            raise Failure(f"the worktree's set-up, {name}, failed ({result.problem})", "see `worktree.setup`")


def land(run: Run, branch: str, onto: str | None) -> None:
    """Fast-forward the user's branch, and remove the worktree."""
    repo = run.module.repo
    with locked(run.inv, repo, f"run {run.id}") as (inv, _):
        # A hook that calls bus-dev needs the token to join our lock.
        for warning in gitops.fast_forward(replace(repo, env=inv.env), branch, onto=onto):
            run.inv.warn(warning)
    run.inv.note(f"fast-forwarded {onto or 'HEAD'} to {str(repo.head())[:7]}")
    remove(run, repo, branch)


def remove(run: Run, holder: gitops.Repository, branch: str) -> None:
    """Remove a worktree whose commits `holder` has. One that holds anything else stays."""
    try:
        gitops.remove_worktree(holder, branch)
    except gitops.GitError as error:
        run.inv.warn(f"{error}; it was kept", error.hint)


def report_kept(run: Run, branch: str) -> None:
    """Say how to resume, merge or discard a worktree that stays."""
    if (kept := gitops.find_worktree(run.module.repo, branch)) is None:
        return
    ways = {
        "resume": f"bus-dev flow continue {run.id}",
        "merge": f"git merge {branch}",
        "discard": f"git worktree remove --force {shlex.quote(str(kept.root))} && git branch -D {branch}",
    }
    run.inv.note(f"kept the worktree {kept.root}" + "".join(f"\n  {way + ':':9}{line}" for way, line in ways.items()))
