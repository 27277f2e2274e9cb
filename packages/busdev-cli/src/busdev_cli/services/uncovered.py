"""Files that Git ignored until an agent changed the rules. One may be a secret, so only the user may stage it."""

from __future__ import annotations

from pathlib import Path

import busdev_gitops as gitops
from busdev_cli.errors import Failure
from busdev_cli.services.watch import Watch
from busdev_cli.state.run import Run, RunningStep
from busdev_cli.text import listed

_FACT = "uncovered"
_HINT = "ignore them again, or `git add` them if they belong in Git"


def note_uncovered(step: RunningStep, watch: Watch) -> None:
    """Warn of them, and remember them for `refuse_uncovered`."""
    ledger, tree = step.run.ledger, str(watch.repo.root)
    if paths := watch.look()[1].uncovered:
        step.run.inv.warn(f"during {step.name} Git stopped ignoring these files: {listed(paths)}", _HINT)
        ledger.remember(_FACT, tree, sorted({*(ledger.fact(_FACT, tree) or ()), *paths}))


def refuse_uncovered(run: Run) -> None:
    """Raise while any of them would be staged with the rest."""
    repo = run.module.repo
    if not (known := run.ledger.fact(_FACT, str(repo.root))):
        return
    if not (waiting := sorted(set(known).intersection(gitops.status(repo).untracked))):
        run.ledger.forget(_FACT, str(repo.root))
    elif ours := [path for path in waiting if Path(path).is_relative_to(run.module.scope)]:
        raise Failure(f"Git ignored these files before an agent's step, so nothing was staged: {listed(ours)}", _HINT)
