"""The worktrees of a run: working in one, and removing it or telling of it."""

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
from busdev_cli.state.run import Run
from busdev_cli.within import Within


@contextmanager
def worktree(run: Run, within: Within, branch: str, base: gitops.Repository) -> Iterator[tuple[Run, Within]]:
    """The same run in the worktree of `branch`, which is made from the last commit of `base` if it is not there."""
    home, settings = run.module, run.project.worktree
    copy = [home.in_repo(path) for path in settings.copy]
    # An editable install in the main checkout's environment would test the wrong code.
    env = gitops.leave_virtualenv(run.inv.env, home.repo)
    repo = replace(gitops.add_worktree(base, branch, copy), env=env)
    run.ledger.remember("worktree", branch, str(repo.root))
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


def is_lost(run: Run, branch: str) -> bool:
    """Whether someone has removed a worktree that the run still needs."""
    return bool(run.ledger.fact("worktree", branch)) and gitops.find_worktree(run.module.repo, branch) is None


def _set_up(run: Run, name: str) -> None:
    with open_step(run, name, builtin=False) as step:
        result = run_check(run.inv, run.module, name, echo=True, on_start=step.record.started)
        if result.problem:
            raise Failure(f"the worktree's set-up, {name}, failed ({result.problem})", "see `worktree.setup`")


def remove(run: Run, holder: gitops.Repository, branch: str) -> None:
    """Remove a worktree whose commits `holder` has. One that holds anything else stays."""
    run.ledger.forget("worktree", branch)
    try:
        gitops.remove_worktree(holder, branch)
    except gitops.GitError as error:
        run.inv.warn(f"{error}; it was kept", error.hint)


def leave_kept(run: Run, *, resumable: bool) -> None:
    """Make each worktree that stays safe to merge by hand, and say how to resume, merge or discard it."""
    for branch in sorted(run.ledger.facts("worktree", f"bus-dev/run-{run.id}")):
        if branch.split("-")[2] != str(run.id) or (kept := gitops.find_worktree(run.module.repo, branch)) is None:
            continue
        gitops.keep_submodule_commits(run.module.repo, branch)
        if run.inv.unattended:
            continue
        ways = {"resume": f"bus-dev flow continue {run.id}"} if resumable else {}
        ways["merge"] = f"git merge {branch}" + "  # Commit its files first." * bool(gitops.status(kept).dirty)
        ways["discard"] = f"git worktree remove --force {shlex.quote(str(kept.root))} && git branch -D {branch}"
        lines = "".join(f"\n  {way + ':':9}{line}" for way, line in ways.items())
        run.inv.note(f"kept the worktree {kept.root}{lines}")
