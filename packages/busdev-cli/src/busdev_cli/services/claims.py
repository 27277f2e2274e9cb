"""Keeps a flow's claim up to date with its working tree."""

from __future__ import annotations

import busdev_gitops as gitops
from busdev_cli.claim import Claim
from busdev_cli.errors import Paused
from busdev_cli.module import Module
from busdev_cli.services.watch import Watch
from busdev_cli.state.run import Run
from busdev_cli.text import listed


def claim_of(run: Run) -> Claim | None:
    """The claim of the flow that this run belongs to."""
    within = run.inv.within
    return within.claim if within and within.root == run.module.root else None


def require_consent(module: Module, claim: Claim) -> None:
    """Stop a command that is about to commit, if the flow must first ask about the user's files."""
    claim.observe(module.uncommitted(), ours=True)
    if claim.mixed or claim.unsure:
        claim.asked = True
        raise Paused


def keep_users_files(run: Run, watch: Watch, *, put_back: bool) -> None:
    """An agent in a flow may add to the user's uncommitted work, but not delete or revert it."""
    claim = claim_of(run)
    difference = watch.look()[1]
    if claim is None or watch.repo.root != run.module.repo.root or difference.moves:
        return
    guarded = claim.theirs - watch.theirs
    touched = [change for change in difference.files if change.path in guarded]
    now = run.module.uncommitted() if touched else {}
    if lost := [change.path for change in touched if change.kind == "deleted" or change.path not in now]:
        if put_back:
            gitops.restore(watch.before, lost)
            watch.touched()
        outcome = "so it was put back" if put_back else f"`bus-dev undo {run.id}` brings it back"
        run.inv.warn(f"the agent discarded your uncommitted work in {listed(lost)}; {outcome}")
