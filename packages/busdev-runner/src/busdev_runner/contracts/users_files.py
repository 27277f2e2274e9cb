"""Protects the user's uncommitted files from a flow's agents and commits."""

from __future__ import annotations

import busdev_gitops as gitops
from busdev_runner.claim import Claim
from busdev_runner.errors import NeedsConsent
from busdev_runner.text import listed
from busdev_runner.watch import Watch
from busdev_runner.workspace import Run, Workspace


def require_consent(workspace: Workspace, claim: Claim) -> None:
    """Stop a command that is about to commit, if the flow must first ask about the user's files."""
    claim.observe(workspace.uncommitted(), ours=True)
    if claim.mixed or claim.unsure:
        raise NeedsConsent


def keep_users_files(run: Run, watch: Watch, *, put_back: bool) -> None:
    """An agent in a flow may add to the user's uncommitted work, but not delete or revert it."""
    claim = run.claim
    difference = watch.look()[1]
    if claim is None or watch.repo.root != run.workspace.repo.root or difference.moves:
        return
    guarded = claim.theirs - watch.theirs
    touched = [change for change in difference.files if change.path in guarded]
    now = run.workspace.uncommitted() if touched else {}
    if lost := [change.path for change in touched if change.kind == "deleted" or change.path not in now]:
        if put_back:
            gitops.restore(watch.before, lost)
            watch.put_back.update(lost)
            watch.touched()
        outcome = "so it was put back" if put_back else f"`bus-dev undo {run.id}` brings it back"
        run.warn(f"the agent discarded your uncommitted work in {listed(lost)}; {outcome}")
