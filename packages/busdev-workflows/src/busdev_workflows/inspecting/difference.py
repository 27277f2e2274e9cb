"""The diff of a change: what `accept` would land, or what has landed."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

import busdev_gitops as gitops
from busdev_runner import Failure, StepResult, Workspace, listed
from busdev_workflows.changes import model, store
from busdev_workflows.changes.branches import footing_of, tip_of
from busdev_workflows.changes.model import Change
from busdev_workflows.changes.view import View
from busdev_workflows.hints import command
from busdev_workflows.inspecting.choosing import viewed_run

# Whatever the user's settings are, `git apply` takes the result.
_PATCH = ("--binary", "--unified=3", "--src-prefix=a/", "--dst-prefix=b/")


@dataclass(frozen=True)
class Difference:
    """`before` and `after` are commits or trees. For the user's "checkout", `after` is empty: its files as they are."""

    source: Literal["branch", "worktree", "landed", "dropped", "checkout"]
    before: str
    after: str
    # Whether this is the work that the change's evidence is for.
    has_evidence: bool = False
    # The files in which it conflicts with its base. It is then shown as it was made.
    conflicts: tuple[str, ...] = ()

    def patch(self, repo: gitops.Repository) -> str:
        return self._git_diff(repo, *_PATCH)

    def stat(self, repo: gitops.Repository) -> str:
        return self._git_diff(repo, "--stat=100", "--stat-count=10")

    def files(self, repo: gitops.Repository) -> list[str]:
        return self._git_diff(repo, "--name-only", "-z").split("\0")[:-1]

    def _git_diff(self, repo: gitops.Repository, *options: str) -> str:
        return repo.git(*gitops.PLAIN_DIFF, *options, self.before, self.after, "--").decode(errors="surrogateescape")


def diff(workspace: Workspace, run_id: int | None = None) -> StepResult:
    """The patch that `accept` would land, as the text and in the data. Of a change that has ended, what it had."""
    view = viewed_run(workspace, run_id, prefer_waiting=True)
    found = difference_of(workspace, view)
    if found is None:
        raise _no_difference(workspace, view)
    for remark in remarks_on(view, found):
        workspace.note(remark)
    patch = found.patch(workspace.repo)
    data = {"run": view.run.id, "state": view.state, "stamp": view.stamp, **difference_data(workspace, found)}
    return StepResult(text=patch, data={**data, "patch": patch})


def difference_of(workspace: Workspace, view: View) -> Difference | None:
    """None if the change has no work, or Git no longer has that."""
    change = view.change
    if change is None:
        return None
    if isinstance(change.state, model.Landed | model.Reverted):
        return _landed(workspace.repo, view, change)
    is_finished = change.has_waiting_branch or isinstance(change.state, model.Queued)
    if (view.accept_goes_on or not is_finished) and (found := in_worktree(workspace, change)):
        return found
    work = change.work
    if work is None or not _has_commits(workspace.repo, work.start, work.tip):
        return None
    if change.has_ended:
        return Difference("dropped", work.start, work.tip, has_evidence=True)
    # While a process holds the change, the user's commits on its branch are not recorded yet.
    tip = (change.branch and tip_of(workspace, change.branch)) or work.tip
    return _on_footing(workspace, change, Difference("branch", work.start, tip, has_evidence=tip == work.tip))


def difference_data(workspace: Workspace, found: Difference) -> dict[str, object]:
    return {
        "source": found.source,
        "before": found.before,
        "after": found.after,
        "files": found.files(workspace.repo),
        "conflicts": found.conflicts,
    }


def remarks_on(view: View, found: Difference) -> list[str]:
    """What a person could otherwise mistake it for."""
    change = view.change
    assert change
    remarks = []
    if found.source == "dropped":
        remarks.append(f"run {change.id} is {view.state}, so it will not land this")
    if found.source == "worktree":
        remarks.append("this is unfinished work, as its worktree has it now")
    if found.source == "branch" and change.worktree and change.branch:
        unfinished = "repair" if change.repair else "revision"
        remarks.append(f"this is {change.branch} as it was delivered, without the unfinished {unfinished}")
    if change.parent and not change.has_ended:
        remarks.append(f"it lands only with run {change.parent}, whose work is not shown")
    if found.conflicts:
        remarks.append(f"it conflicts in {listed(found.conflicts)}, so it cannot land as it is")
    return remarks


def in_worktree(workspace: Workspace, change: Change) -> Difference | None:
    """Its unfinished work."""
    if change.worktree is None or not change.worktree.in_use:
        return None
    worktree = gitops.find_worktree(workspace.repo, change.work_branch)
    if worktree is None:
        return None
    files = gitops.freeze(worktree)
    footing = tip_of(workspace, footing_of(workspace, change))
    start = gitops.start_of_work(workspace.repo, change.worktree.fork, files, footing)
    return _on_footing(workspace, change, Difference("worktree", start, files))


def _on_footing(workspace: Workspace, change: Change, made: Difference) -> Difference:
    """The work merged into what it lands on, which may have a part of it already, or have moved its files."""
    footing = tip_of(workspace, footing_of(workspace, change))
    if footing is None or footing == made.before:
        return made
    try:
        merged = gitops.merged_tree(workspace.repo, made.before, made.after, footing)
    except gitops.ConflictError as error:
        return replace(made, conflicts=tuple(error.paths) or ("a renamed folder",))
    return replace(made, before=footing, after=merged)


def _landed(repo: gitops.Repository, view: View, change: Change) -> Difference | None:
    landed = change.state if isinstance(change.state, model.Landed) else store.landing_of(view.ledger, change.key)
    if landed and landed.before:
        before, after = landed.before, landed.after
    elif commits := view.commits:
        before, after = repo.commit_id(f"{commits[0]}^") or "", commits[-1]
        # Commits that were made in place may have the user's own between them.
        if not before or gitops.own_commits(repo, after, before) != tuple(commits):
            return None
    else:
        return None
    return Difference("landed", before, after, has_evidence=True) if _has_commits(repo, before, after) else None


def _has_commits(repo: gitops.Repository, *commits: str) -> bool:
    return all(repo.commit_id(commit) for commit in commits)


def _no_difference(workspace: Workspace, view: View) -> Failure:
    run = view.run.id
    if view.change and not view.change.work_branch:
        hint = f"`{command(workspace, 'runs', 'diff', run)}` prints what its agents changed"
        return Failure(f"run {run} was made in your own checkout, so it has no diff of its own", hint)
    return Failure(f"run {run} has no work to show", f"`{command(workspace, 'show', run)}` says what became of it")
