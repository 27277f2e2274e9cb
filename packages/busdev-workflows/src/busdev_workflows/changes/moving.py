"""The one place that moves a branch which the user may have checked out."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import busdev_gitops as gitops
from busdev_lock import LockCancelled
from busdev_runner import Failure, Outage, Workspace
from busdev_runner.ledger import Ledger
from busdev_runner.runs import locked
from busdev_workflows.changes import store
from busdev_workflows.changes.model import Waiting

_PATIENCE_SECONDS = 10


class CheckoutBusy(Outage):
    """Another bus-dev works where the branch is checked out."""


def move_forward(
    workspace: Workspace,
    branch: str | None,
    old: str,
    new: str,
    *,
    is_wanted: Callable[[], bool] = lambda: True,
    handed: Sequence[str] = (),
) -> bool:
    """Where the branch is checked out, the files follow. `is_wanted` is asked once nothing else of ours works there.

    Uncommitted files give way if they are still as one of the `handed` commits has them.
    """

    def tell_of_copies(folder: Path) -> None:
        workspace.note(f"the files that you handed over gave way; copies are in {folder}")

    checkout = _checkout_of(workspace, branch)
    with _holding(workspace, checkout, _PATIENCE_SECONDS) as repo:
        if not is_wanted():
            return False
        if checkout:
            _refuse_under_inline_agent(Ledger.of(repo), checkout)
        for warning in gitops.move_branch(repo, branch, old, new, gitops.HandedOver(handed, tell_of_copies)):
            workspace.warn(warning)
    return True


def wait_for_checkout(workspace: Workspace, branch: str | None) -> None:
    """Hold no other lock meanwhile: whoever works there may need it."""
    with _holding(workspace, _checkout_of(workspace, branch), None):
        pass


def _checkout_of(workspace: Workspace, branch: str | None) -> gitops.Repository | None:
    return gitops.checkout_of(workspace.repo, branch) if branch else workspace.repo


@contextmanager
def _holding(
    workspace: Workspace, checkout: gitops.Repository | None, patience: float | None
) -> Iterator[gitops.Repository]:
    repo = workspace.repo
    if checkout is None:
        yield repo
        return
    with ExitStack() as stack:
        try:
            env, _ = stack.enter_context(locked(workspace.host, workspace.env, checkout, "landing", patience))
        except LockCancelled:
            workspace.cancel.check()
            message = f"commits wait to land while another bus-dev holds the lock on {checkout.root}"
            hint = "a later tick lands them" if workspace.host.unattended else "try again when that has ended"
            raise CheckoutBusy(message, hint) from None
        # A hook that calls bus-dev needs the token to join our lock.
        yield replace(repo, env=env)


def _refuse_under_inline_agent(ledger: Ledger, checkout: gitops.Repository) -> None:
    """That agent's contract would blame it for our commits."""
    for other in store.open_changes(ledger):
        is_inline = isinstance(other.state, Waiting) and other.state.question.kind == "inline"
        if is_inline and ledger.run(other.id).tree == str(checkout.root):
            message = f"the commits cannot land while an agent works on run {other.id} in {checkout.root}"
            raise Failure(message, f"finish or cancel run {other.id}, and try again")
