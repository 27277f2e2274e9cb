"""The steps around an agent that repairs a merge."""

from typing import Annotated

import busdev_gitops as gitops
from busdev_runner import Failure, StepResult, Word, Workspace, command, listed

_Text = Annotated[str, Word()]


@command("lifecycle merge", 'bus-dev lifecycle merge main a1b2c3d "Add a flag"', hidden=True)
def merge(workspace: Workspace, commit: _Text, fork: _Text, request: _Text) -> StepResult:
    """Leave what a commit has changed since a fork in the files, with any conflicts."""
    repo = _own_worktree(workspace)
    gitops.discard_changes(repo)  # Those of an attempt that was killed.
    conflicts = gitops.merge_into_files(repo, gitops.as_one_commit(repo, fork, commit))
    lines = [request, "", "The base has moved since this change was made, and has been merged into the files."]
    if conflicts:
        lines += ["These files had conflicts, and are named from the repository's root:", *conflicts]
    data = {"conflicts": "\n".join(conflicts), "conflicted": bool(conflicts), "goal": "\n".join(lines).strip()}
    return StepResult(data={**data, "unrepaired": gitops.freeze(repo)})


@command("lifecycle resolved", "bus-dev lifecycle resolved src/app.py", hidden=True)
def resolved(workspace: Workspace, conflicts: _Text) -> None:
    """Fail if conflict markers remain in these files, one a line."""
    if left := gitops.unresolved(workspace.repo, conflicts.splitlines()):
        raise Failure(f"conflict markers remain in {listed(left)}", f"resolve them in {workspace.repo.root}")


@command("lifecycle commit-merge", "bus-dev lifecycle commit-merge a1b2c3d main", hidden=True)
def commit_merge(workspace: Workspace, commit: _Text, name: _Text) -> None:
    """Commit the files as a merge of a commit."""
    repo = _own_worktree(workspace)
    head = str(repo.head())
    files = gitops.freeze(repo)
    if files != head or repo.line("merge-base", head, commit) != commit:
        merged = gitops.merge_commit(repo, head, head, commit, f"Merge {name}", tree=f"{files}^{{tree}}")
        repo.git("reset", "--quiet", merged, "--")


def _own_worktree(workspace: Workspace) -> gitops.Repository:
    """Only a worktree of bus-dev's holds nothing but a flow's work."""
    if workspace.origin is None:
        raise Failure("a repair is made only in a worktree of bus-dev's", "`bus-dev accept` starts one if need be")
    return workspace.repo
