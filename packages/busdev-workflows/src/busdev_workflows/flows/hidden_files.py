"""Noticing what a flow's agents write that no commit would hold, since a check could pass because of it."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager

import busdev_gitops as gitops
from busdev_workflows.flows.flow_run import FlowRun


@contextmanager
def noting_hidden_files(flow: FlowRun) -> Iterator[None]:
    """Goes round a state. The turn of an inline agent, or of one that was killed, spans several processes."""
    workspace, claim = flow.run.workspace, flow.progress.claim
    if flow.state.kind != "agent":
        yield
        return
    if workspace.origin:
        gitops.note_untouched(workspace.repo)
        yield
        return
    claim.agent_since = claim.agent_since or time.time_ns()
    flow.save()
    try:
        yield
    finally:
        claim.hidden.update(gitops.unseen_files(workspace.repo, claim.agent_since), _newly_ignored(flow))
        if not flow.progress.waiting or flow.progress.waiting[0] != "inline":
            claim.agent_since = 0


def _newly_ignored(flow: FlowRun) -> list[str]:
    repo, claim = flow.run.workspace.repo, flow.progress.claim
    rules = [repo.root / path for path in flow.run.workspace.uncommitted() if path.endswith(".gitignore")]
    rules += [repo.common_dir / "info" / "exclude", repo.common_dir / "config"]
    if not any(path.exists() and path.stat().st_ctime_ns >= claim.agent_since for path in rules):
        return []
    fresh = [f":(literal){path}" for path in gitops.ignored(repo) - claim.ignored]
    return gitops.matching(gitops.unseen_files(repo), fresh)
