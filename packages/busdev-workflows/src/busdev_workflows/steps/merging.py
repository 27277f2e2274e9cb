"""The steps around an agent that repairs a merge."""

from __future__ import annotations

import busdev_gitops as gitops
from busdev_runner.errors import Failure
from busdev_runner.result import StepResult
from busdev_runner.text import listed
from busdev_runner.workspace import Workspace


def merge(workspace: Workspace, commit: str, fork: str, request: str) -> StepResult:
    """Leave what `commit` has changed since `fork` in the files, with any conflicts."""
    repo = workspace.repo
    gitops.discard_changes(repo)  # Those of an attempt that was killed.
    conflicts = gitops.merge_into_files(repo, gitops.as_one_commit(repo, fork, commit))
    lines = [request, "", "The base has moved since this change was made, and has been merged into the files."]
    if conflicts:
        lines += ["These files had conflicts, and are named from the repository's root:", *conflicts]
    data = {"conflicts": "\n".join(conflicts), "conflicted": bool(conflicts), "goal": "\n".join(lines).strip()}
    return StepResult(data={**data, "unrepaired": gitops.freeze(repo)})


def resolved(workspace: Workspace, conflicts: str) -> None:
    if left := gitops.unresolved(workspace.repo, conflicts.splitlines()):
        raise Failure(f"conflict markers remain in {listed(left)}", f"resolve them in {workspace.repo.root}")


def commit_merge(workspace: Workspace, commit: str, name: str) -> None:
    """Commit the files as a merge of `commit`. Only a worktree of bus-dev's holds nothing but a flow's work."""
    if workspace.origin is None:
        raise Failure("a repair is committed only in a worktree of bus-dev's", "`bus-dev accept` starts one if need be")
    repo = workspace.repo
    head = str(repo.head())
    files = gitops.freeze(repo)
    if files != head or repo.line("merge-base", head, commit) != commit:
        merged = gitops.merge_commit(repo, head, head, commit, f"Merge {name}", tree=f"{files}^{{tree}}")
        repo.git("reset", "--quiet", merged, "--")
