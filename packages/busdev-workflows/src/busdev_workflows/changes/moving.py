"""The one place that moves a branch which the user may have checked out."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import busdev_gitops as gitops
from busdev_lock import LockCancelled
from busdev_runner.errors import Failure, Outage
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.locking import locked
from busdev_runner.workspace import Workspace
from busdev_workflows.changes import store
from busdev_workflows.changes.model import Waiting

_PATIENCE_SECONDS = 10


def move_forward(workspace: Workspace, branch: str | None, old: str, new: str) -> None:
    """Where the branch is checked out, the files follow, while nothing else of ours works there."""
    with _holding_checkout(workspace, branch) as repo:
        for warning in gitops.move_branch(repo, branch, old, new):
            workspace.warn(warning)


@contextmanager
def _holding_checkout(workspace: Workspace, branch: str | None) -> Iterator[gitops.Repository]:
    repo = workspace.repo
    checkout = gitops.checkout_of(repo, branch) if branch else repo
    if checkout is None:
        yield repo
        return
    patience = _PATIENCE_SECONDS if workspace.host.unattended else None
    with ExitStack() as stack:
        try:
            env, _ = stack.enter_context(locked(workspace.host, workspace.env, checkout, "landing", patience))
        except LockCancelled:
            workspace.cancel.check()
            message = f"commits wait to land while another bus-dev holds the lock on {checkout.root}"
            raise Outage(message, "a later tick lands them") from None
        _refuse_under_inline_agent(Ledger.of(repo), checkout)
        # A hook that calls bus-dev needs the token to join our lock.
        yield replace(repo, env=env)


def _refuse_under_inline_agent(ledger: Ledger, checkout: gitops.Repository) -> None:
    """That agent's contract would blame it for our commits."""
    for other in store.open_changes(ledger):
        is_inline = isinstance(other.state, Waiting) and other.state.question.kind == "inline"
        if is_inline and ledger.run(other.id).tree == str(checkout.root):
            message = f"the commits cannot land while an agent works on run {other.id} in {checkout.root}"
            raise Failure(message, f"finish or cancel run {other.id}, and try again")
