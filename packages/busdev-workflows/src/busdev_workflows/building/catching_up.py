"""Takes the base's new commits into a worktree, so that "fix the cause, and continue" is true."""

from __future__ import annotations

from msgspec.structs import replace

import busdev_gitops as gitops
import busdev_tasks as tasks
from busdev_runner import Run
from busdev_runner.tasks import open_store
from busdev_workflows.changes import events, store
from busdev_workflows.changes.branches import footing_of, tip_of
from busdev_workflows.changes.model import Change
from busdev_workflows.flows.progress import Progress, stored_flows


def catch_up(run: Run, change: Change) -> Change:
    """`run` is in the worktree. A conflict is left for the queue, which has it repaired."""
    assert change.worktree
    workspace = run.workspace
    footing = footing_of(workspace, change)
    base = tip_of(workspace, footing) if footing else None
    flows = [flow for flow in _flows_here(run, change) if flow.point.state not in ("done", "handoff", "skipped")]
    # The contract of an agent that was killed is still to be checked, against the files as they were.
    if base in (None, change.worktree.fork) or not flows or any(flow.change is not None for flow in flows):
        return change
    repo = workspace.repo
    old = str(repo.head())
    before = workspace.uncommitted()
    try:
        new = gitops.merge_commit(repo, change.worktree.fork, old, str(base), f"Merge {footing}")
        if new == old:
            return change
        gitops.move_worktree(repo, gitops.freeze(repo), new)
    except gitops.ConflictError as error:
        run.note(f"{footing} has moved, but is not taken in yet: {error}")
        return change
    run.note(f"took in the new commits of {footing}")
    for flow in flows:
        _restart_task(run, flow, old, new)
    after = workspace.uncommitted()
    for flow in flows:
        _follow(flow, before, after, str(base))
        flow.save(run.ledger)
    start = new if old == change.worktree.start == change.worktree.fork else change.worktree.start
    worktree = replace(change.worktree, start=start, fork=str(base))
    return store.apply(run.ledger, change.key, events.WorktreePlanned(worktree))


def _flows_here(run: Run, change: Change) -> list[Progress]:
    """The flows that work in this worktree, and not in that of a task."""
    apart = [part.key for part in store.of_run(run.ledger, run.id) if part.work_branch and part.key > change.key]
    inside = (flow for flow in stored_flows(run.ledger, run.id) if f"{flow.key}/".startswith(f"{change.key}/"))
    return [flow for flow in inside if not any(f"{flow.key}/".startswith(f"{key}/") for key in apart)]


def _restart_task(run: Run, flow: Progress, old: str, new: str) -> None:
    """A task is judged by what has changed since its start, which must not include the base's commits."""
    if task := flow.point.vars.get("task"):
        tasks.move_start(open_store(run.workspace), task, old, new)


def _follow(flow: Progress, before: dict[str, str], after: dict[str, str], base: str) -> None:
    """What the merge did to the flow's files is not a person's edit, and its evidence was for another tree."""
    for path, digest in before.items():
        if flow.claim.seen.get(path) == digest and path in after:
            flow.claim.seen[path] = after[path]
    values = flow.point.vars
    if values.get("start"):
        values["start"] = base
    if values.get("evidence"):
        values.update(evidence="", why="")
