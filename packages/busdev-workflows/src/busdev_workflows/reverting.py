"""Takes landed work back with a new commit, which has to pass the checks."""

from __future__ import annotations

from collections.abc import Sequence

import busdev_gitops as gitops
import busdev_tasks as tasks
from busdev_runner.checkouts import prepared_workspace
from busdev_runner.errors import Failure
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.task_store import open_store
from busdev_runner.text import listed, one_line
from busdev_runner.workspace import Workspace
from busdev_workflows import gate, worktrees
from busdev_workflows.adopting import using_checks
from busdev_workflows.branches import tip_of
from busdev_workflows.deliveries import Delivery, start_of_work
from busdev_workflows.standing import Standing, commits_of


def revert_run(workspace: Workspace, standing: Standing) -> str:
    """Gives what it did, in a line. After a kill it starts afresh, and finds if there is nothing left to revert."""
    assert standing.launch
    ledger, number = Ledger.of(workspace.repo), standing.run.id
    onto = standing.delivery.onto if standing.delivery else standing.launch.onto
    branch, start = f"bus-dev/revert-{number}", tip_of(workspace, onto)
    commits = commits_of(ledger, number)
    if start is None or not all(map(workspace.repo.commit_id, commits)):
        raise Failure(f"the commits of run {number} are no longer in this repository", "revert them with git")
    workspace = using_checks(workspace, standing.delivery.checks if standing.delivery else None)
    with workspace.run(f"reject {number}", lock=False) as run:
        leftover = run.folder / "patches" / "revert.patch"
        gitops.discard_worktree(workspace.repo, branch, leftover)
        try:
            there = prepared_workspace(run.workspace, gitops.add_worktree(workspace.repo, branch, start=start))
            if not _revert(there, commits, standing):
                return f"the work of run {number} is not on {onto or 'HEAD'}, so there is nothing to revert"
            message = (
                f'Revert "{one_line(standing.title, 60)}"\n\nThis reverts {listed(commit[:12] for commit in commits)}.'
            )
            paths = sorted(there.uncommitted())
            gitops.commit_paths(there.repo, paths, gitops.in_history_style(there.repo, message, paths), stop=run.cancel)
            tip = gate.land(run, branch, onto, base=start)
            worktrees.remove(run, workspace.repo, branch, into=tip)
        finally:
            gitops.discard_worktree(workspace.repo, branch, leftover)
    return f"reverted run {number} on {onto or 'HEAD'} with {tip[:7]}"


def _as_one_commit(repo: gitops.Repository, delivery: Delivery) -> str:
    """Reverting its commits one by one would also take back what a merge among them brought from the base."""
    if len(delivery.commits) == 1:
        return delivery.commits[0]
    tip = delivery.commits[-1]
    options = ("--no-gpg-sign", "-m", one_line(delivery.title), "-p", start_of_work(repo, delivery, tip))
    return repo.git("commit-tree", *options, f"{tip}^{{tree}}").decode().strip()


def _revert(there: Workspace, commits: Sequence[str], standing: Standing) -> bool:
    """Undo the commits in the working files, and reopen their tasks. Tells whether that changes anything."""
    repo = there.repo
    for commit in [_as_one_commit(repo, standing.delivery)] if standing.delivery and commits else reversed(commits):
        is_merge = repo.commit_id(f"{commit}^2") is not None
        if repo.run("revert", "--no-commit", *(["--mainline", "1"] if is_merge else []), commit).returncode:
            names = listed(gitops.status(repo).conflicted) or "some files"
            raise Failure(
                f"run {standing.run.id} cannot be reverted, since {names} changed after it",
                f"`git revert {commit[:12]}` lets you resolve that",
            )
    repo.git("revert", "--quit")
    # Checks that came with the work stay, and so does the record of each task.
    store = open_store(there)
    for path in map(there.from_repo, gitops.status(repo).staged):
        if path.startswith(".bus/dev/") or (
            store.kind_of(path) == "task" and standing.launch and standing.launch.tasks
        ):
            repo.run("checkout", "--quiet", "HEAD", "--", f":(literal){there.in_repo(path)}")
    for name in standing.delivery.tasks if standing.delivery else standing.launch.tasks if standing.launch else ():
        for task in store.project().matches("task", name):
            if isinstance(task, tasks.Entry) and task.status == "done":
                tasks.transition(store, "task", task.id, "wip")
    return bool(there.uncommitted())
