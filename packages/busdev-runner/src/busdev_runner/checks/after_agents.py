"""Watches a check, a script or a commit's hooks, which may run an agent's code after its step was compared."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import busdev_gitops as gitops
from busdev_runner.ignored.records import record_uncovered
from busdev_runner.text import listed

if TYPE_CHECKING:
    from busdev_runner.runs.watch import Watch
    from busdev_runner.step import StepContext
    from busdev_runner.workspace import Workspace

# The kind of fact that marks a change as one that a plain `undo` passes over.
HARMLESS = "harmless"


def needs_watching(workspace: Workspace) -> bool:
    """Whether it is in the user's checkout. Inside a sandbox, the run around it watches."""
    from busdev_sandbox import is_inside

    return workspace.repository is not None and not gitops.is_prepared(workspace.repo) and not is_inside()


@contextmanager
def guarding_users_files(step: StepContext, *, put_back: bool = True) -> Iterator[None]:
    """Record what the block does to ignored files and uncommitted work in the user's checkout, and name any loss.

    With `put_back`, the files that a flow knows to be the user's come back at once.
    """
    if not needs_watching(step.workspace):
        yield
        return
    is_watched = any(watch.repo.root == step.workspace.repo.root for watch in step.watches)
    watch = step.watch(step.workspace.repo, step.workspace.scope)
    try:
        yield
    finally:
        lost = _settle(step, watch, put_back=put_back and step.workspace.settings.on_violation != "fail")
        # A watch that the step already had holds its agent's work too.
        if not is_watched and not _harmed_ignored(watch) and not lost:
            step.run.ledger.remember(HARMLESS, str(watch.id), True)


def _harmed_ignored(watch: Watch) -> bool:
    """Tell whether an ignored file was harmed, and mark the changes that are a tool's routine."""
    from busdev_runner.ignored.harm import is_routine

    if not watch.ignored:
        return False
    changes = watch.ignored.changes()
    watch.ignored.routine = {change.path for change in changes if is_routine(watch.ignored, change)}
    return len(watch.ignored.routine) < len(changes)


def _settle(step: StepContext, watch: Watch, *, put_back: bool) -> bool:
    """Tell whether uncommitted work is lost."""
    watch.touched()
    difference = watch.look()[1]
    if difference.uncovered:
        record_uncovered(step.run.ledger, watch.repo.root, difference.uncovered)
        step.warn(f"during {step.name} Git stopped ignoring these files: {listed(difference.uncovered)}")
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
    return bool(lost)
