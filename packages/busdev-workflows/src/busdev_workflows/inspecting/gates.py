"""What a paused flow's gate asks about, read as it is now."""

from __future__ import annotations

from contextlib import suppress

import busdev_gitops as gitops
import busdev_tasks as tasks
from busdev_runner import Failure, Workspace
from busdev_workflows.changes.view import View
from busdev_workflows.commands.choosing import workspace_of
from busdev_workflows.flows.flow_run import values_of
from busdev_workflows.flows.progress import stored_flow
from busdev_workflows.flows.states.under_review import documents_under_review


def documents_at_gate(workspace: Workspace, view: View) -> str:
    change = view.change
    progress = stored_flow(view.ledger, view.flow.key) if view.flow else None
    if change is None or progress is None:
        return ""
    # A file that the user has removed meanwhile must not hide the rest of the run.
    with suppress(Failure, tasks.TaskError):
        worktree = gitops.find_worktree(workspace.repo, change.work_branch) if change.work_branch else None
        there = workspace.module_at(worktree.root / change.module) if worktree else workspace_of(workspace, view)
        return documents_under_review(there, progress, values_of(there, view.ledger, view.run.id, progress))
    return ""
