"""The working tree as a commit, without the files that Git ignored until an agent changed the rules."""

from __future__ import annotations

import busdev_gitops as gitops
from busdev_runner.ignored import UNCOVERED
from busdev_runner.ledger.ledger import Ledger


def frozen(repo: gitops.Repository, *, staged: bool = False) -> str:
    """As `gitops.freeze`. Such a file may be a secret, which must not reach Git's objects."""
    ledger = Ledger.of(repo)
    return gitops.freeze(repo, staged=staged, leave=ledger.fact(UNCOVERED, ledger.name_of(repo.root)) or ())
