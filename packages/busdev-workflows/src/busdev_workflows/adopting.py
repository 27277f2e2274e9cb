"""A project that has no checks gets them first, as a commit of their own on the run's branch."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import busdev_gitops as gitops
from busdev_runner.adopt import adopt
from busdev_runner.checkouts import prepared_workspace
from busdev_runner.checks import check_names
from busdev_runner.errors import Failure
from busdev_runner.host import ignore
from busdev_runner.installing import IGNORED
from busdev_runner.text import listed
from busdev_runner.workspace import Run, Workspace
from busdev_workflows.branches import start_commit
from busdev_workflows.launches import Launch


def with_checks(run: Run, key: str, launch: Launch) -> Run:
    """The run, with the checks that its branch has where the user's checkout has none."""
    home = run.workspace
    if launch.adopt and launch.checks is None and home.settings.checks is None and not check_names(home):
        launch.began = launch.began or start_commit(home, launch)
        launch.save(run.ledger, key)
        launch.checks = list(_adopt(run, launch))
        launch.save(run.ledger, key)
    return run.at(using_checks(home, launch.checks))


def using_checks(workspace: Workspace, checks: Sequence[str] | None) -> Workspace:
    if checks is None or check_names(workspace):
        return workspace
    return workspace.with_settings(replace(workspace.settings, checks=tuple(checks)))


def _adopt(run: Run, launch: Launch) -> tuple[str, ...]:
    home = run.workspace
    repo = gitops.add_worktree(home.repo, launch.branch, start=launch.began)
    run.ledger.remember("worktree", launch.branch, str(repo.root))
    there = prepared_workspace(home, repo).with_settings(home.settings)
    try:
        if not check_names(there):
            adopt(there.with_host(there.host.sending_to(ignore)))
    except Failure as error:
        run.cancel.check()
        run.warn(
            "nothing can be checked, since no test or lint tool was found; only the review will judge this", error.hint
        )
        return ()
    if there.repo.ignores(there.root / ".bus" / "dev" / "test.sh"):
        raise Failure(*IGNORED)
    # After a kill they may be written, and not committed yet.
    if paths := [path for path in there.uncommitted() if there.from_repo(path).startswith(".bus/dev/")]:
        message = gitops.in_history_style(there.repo, "Add the checks that bus-dev runs", paths)
        gitops.commit_paths(there.repo, paths, message, stop=run.cancel)
        run.note(f"this project had no checks, so its branch gets them first: {listed(check_names(there))}")
    return check_names(there)
