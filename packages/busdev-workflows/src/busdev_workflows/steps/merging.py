"""The steps around an agent that resolves a conflict."""

from __future__ import annotations

import busdev_gitops as gitops
from busdev_runner.errors import Failure
from busdev_runner.result import StepResult
from busdev_runner.text import listed
from busdev_runner.workspace import Workspace


def merge(workspace: Workspace, branch: str) -> StepResult:
    """Leave the branch's changes in the files. Gives those that conflict, one a line, and its first message."""
    repo = workspace.repo
    gitops.discard_changes(repo)  # Those of an attempt that was killed.
    conflicts = gitops.merge_into_files(repo, branch)
    messages = repo.git("log", "-z", "--reverse", "--no-show-signature", "--format=%B", f"HEAD..refs/heads/{branch}")
    message = messages.partition(b"\0")[0].decode(errors="replace")
    goal = "\n".join(["Resolve the conflicts in these files, named from the repository's root:", *conflicts])
    return StepResult(data={"conflicts": "\n".join(conflicts), "goal": goal, "message": message})


def resolved(workspace: Workspace, conflicts: str) -> None:
    if left := gitops.unresolved(workspace.repo, conflicts.splitlines()):
        raise Failure(f"conflict markers remain in {listed(left)}", f"resolve them in {workspace.repo.root}")
