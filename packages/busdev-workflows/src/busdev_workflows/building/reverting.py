"""The work of a change that takes a landed one back."""

from __future__ import annotations

import busdev_gitops as gitops
import busdev_tasks as tasks
from busdev_runner import Failure, Run, StepResult, Workspace, listed, one_line
from busdev_runner.tasks import open_store
from busdev_workflows.changes import store
from busdev_workflows.changes.model import Change, Landed


def revert(run: Run, change: Change) -> StepResult:
    """Commit the reversal in the worktree where `run` is. If the base no longer has the work, commit nothing."""
    workspace = run.workspace
    repo = workspace.repo
    landed = store.get(run.ledger, str(change.request.reverts))
    assert change.worktree
    if repo.head() != change.worktree.start or not isinstance(landed.state, Landed):
        return StepResult()
    gitops.discard_changes(repo)  # Those of an attempt that was killed.
    _undo_commits(repo, landed.id, landed.state)
    _keep_records(workspace, landed)
    if paths := sorted(workspace.uncommitted()):
        title = one_line(landed.request.title or run.ledger.run(landed.id).command, 60)
        message = f'Revert "{title}"\n\nThis reverts {listed(commit[:12] for commit in landed.state.commits)}.'
        gitops.commit_paths(repo, paths, gitops.in_history_style(repo, message, paths), stop=run.cancel)
    return StepResult()


def _undo_commits(repo: gitops.Repository, run: int, landed: Landed) -> None:
    """Only the change's own difference is taken back, whatever a merge or a rebase has put among its commits."""
    needed = [landed.before, landed.after] if landed.before else landed.commits
    if not all(map(repo.commit_id, needed)):
        raise Failure(f"the commits of run {run} are no longer in this repository", "revert them with git")
    commits = landed.commits[::-1]
    if landed.before:
        if (before := gitops.start_after_merges(repo, landed.before, landed.commits)) is None:
            raise Failure(f"the commits of run {run} cannot be told from those merged into it", "revert them with git")
        commits = (gitops.as_one_commit(repo, before, landed.after),)
    for commit in commits:
        options = ["--mainline", "1"] if repo.commit_id(f"{commit}^2") else []
        if repo.run("revert", "--no-commit", *options, commit).returncode:
            names = listed(gitops.status(repo).conflicted) or "some files"
            message = f"run {run} cannot be reverted, since {names} changed after it"
            raise Failure(message, f"`git revert {commit[:12]}` lets you resolve that")
    repo.git("revert", "--quit")


def _keep_records(workspace: Workspace, landed: Change) -> None:
    """Checks that the change adopted stay, and so does the file of each task, which is reopened."""
    files = open_store(workspace)
    for path in map(workspace.from_repo, gitops.status(workspace.repo).staged):
        if (landed.checks and not landed.request.guessed and path.startswith(".bus/dev/")) or (
            files.kind_of(path) == "task" and landed.request.tasks
        ):
            workspace.repo.run("checkout", "--quiet", "HEAD", "--", f":(literal){workspace.in_repo(path)}")
    for name in landed.work.tasks if landed.work else landed.request.tasks:
        for task in files.project().matches("task", name):
            if isinstance(task, tasks.Entry) and task.status == "done":
                tasks.transition(files, "task", task.id, "wip")
