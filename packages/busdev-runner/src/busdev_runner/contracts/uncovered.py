"""Files that Git ignored until an agent changed the rules. One may be a secret, so only the user may stage it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import busdev_gitops as gitops
from busdev_gitops import Remark, Rule
from busdev_runner.errors import Failure
from busdev_runner.ignored import UNCOVERED
from busdev_runner.text import listed
from busdev_runner.workspace import Run

if TYPE_CHECKING:
    from busdev_runner.ledger.ledger import Ledger

_HINT = "ignore them again, or `git add` them if they belong in Git"


@dataclass(frozen=True)
class UncoveredFiles(Rule):
    """Warns of them, and remembers them for `refuse_uncovered`."""

    ledger: Ledger
    tree: Path

    def finish(self, difference: gitops.Difference | None) -> Iterator[Remark]:
        if difference and (paths := difference.uncovered):
            from busdev_runner.ignored.records import record_uncovered

            record_uncovered(self.ledger, self.tree, paths)
            yield Remark(f"changed the rules, and Git stopped ignoring these files: {listed(paths)}", _HINT)


def refuse_uncovered(run: Run) -> None:
    """Raise while any of them would be staged with the rest."""
    repo = run.workspace.repo
    if not (known := run.ledger.fact(UNCOVERED, run.ledger.name_of(repo.root))):
        return
    if not (waiting := sorted(set(known).intersection(gitops.status(repo).untracked))):
        # One that `undo` has taken away can come back, so it stays on the list.
        absent = [path for path in known if not os.path.lexists(repo.root / path)]
        run.ledger.remember(UNCOVERED, run.ledger.name_of(repo.root), absent)
    elif ours := [path for path in waiting if Path(path).is_relative_to(run.workspace.scope)]:
        raise Failure(f"Git ignored these files before a step, so nothing was staged: {listed(ours)}", _HINT)
