"""Watches a check, a script or a commit's hooks, which run an agent's code after its step was compared."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import busdev_gitops as gitops
from busdev_runner.text import listed

if TYPE_CHECKING:
    from busdev_runner.step import StepContext
    from busdev_runner.watch import Watch


@contextmanager
def guarding_users_files(step: StepContext, *, put_back: bool = True) -> Iterator[None]:
    """Record what the block does to ignored files and uncommitted work in the user's checkout, and name any loss.

    Before an agent has worked there in this run, what runs is the user's own code, and nothing is watched.
    With `put_back`, the files that a flow knows to be the user's come back at once.
    """
    repo = step.workspace.repository
    changes = step.run.ledger.changes(step.run.id)
    if repo is None or gitops.is_prepared(repo) or not any(change.tree == str(repo.root) for change in changes):
        yield
        return
    watch = step.watch(repo, step.workspace.scope)
    try:
        yield
    finally:
        _settle(step, watch, put_back=put_back and step.workspace.settings.on_violation != "fail")


def _settle(step: StepContext, watch: Watch, *, put_back: bool) -> None:
    watch.touched()
    difference = watch.look()[1]
    # A build's new files are nobody's work, and Git has what was committed.
    watch.theirs.update(file.path for file in difference.files if not file.uncommitted)
    watch.theirs.update(set(difference.staged) - {*difference.lost_staged, *(file.path for file in difference.files)})
    # A hook that formats a file leaves it as the new commit has it, which is no loss.
    committed = set(difference.staged) if difference.moves else set()
    watch.stages = bool(difference.moves)
    lost = [
        file.path
        for file in difference.files
        if file.uncommitted and (file.kind == "deleted" or (file.reverted and file.path not in committed))
    ]
    claim = step.run.claim
    if claim and put_back and (users := claim.theirs.intersection(lost)):
        back = users.difference(watch.restore(watch.before, users))
        lost = [path for path in lost if path not in back]
        if back:
            step.warn(f"{step.name} discarded your uncommitted work, so it was put back: {listed(sorted(back))}")
    if lost:
        hint = f"`bus-dev undo {step.run.id}` returns them to how they were before this run"
        step.warn(f"{step.name} deleted or reverted uncommitted files: {listed(lost)}", hint)
