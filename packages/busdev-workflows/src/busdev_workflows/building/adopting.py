"""A project that has no checks gets them first, as a commit of their own on the run's branch."""

from __future__ import annotations

import busdev_gitops as gitops
from busdev_runner import Failure, Run, ignore, listed
from busdev_runner.checks import check_names, prepared_workspace
from busdev_runner.commands import adopt
from busdev_runner.project import IGNORED
from busdev_workflows.changes.model import Change


def adopt_checks(run: Run, worktree: gitops.Repository, change: Change) -> tuple[str, ...] | None:
    """The checks that the worktree has, where the user's checkout has none."""
    home = run.workspace
    if not change.request.adopt or home.settings.checks is not None or check_names(home):
        return None
    there = prepared_workspace(home, worktree).with_settings(home.settings)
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
    if paths := [path for path in there.uncommitted() if there.from_repo(path).startswith(".bus/dev/")]:
        message = gitops.in_history_style(there.repo, "Add the checks that bus-dev runs", paths)
        gitops.commit_paths(there.repo, paths, message, stop=run.cancel)
        run.note(f"this project had no checks, so its branch gets them first: {listed(check_names(there))}")
    return check_names(there)
