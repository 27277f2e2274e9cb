"""Keeps an agent's edit of an ignored file out of a clean checkout, which gets such files from the user's."""

from __future__ import annotations

import os
from collections.abc import Collection
from dataclasses import replace

from busdev_gitops import Repository
from busdev_gitops.snapshots import backups
from busdev_runner.ignored.records import recorded_versions
from busdev_runner.ledger.ledger import Ledger


def use_originals(ledger: Ledger, run: int, home: Repository, checkout: Repository, edited: Collection[str]) -> None:
    """Where `checkout` was given one of the `edited` files, replace it with the version from before the run."""
    given = {path for path in edited if os.path.lexists(checkout.root / path)}
    for change in ledger.changes(run) if given else ():
        if change.tree != str(home.root):
            continue
        for path, versions in recorded_versions(ledger, home, change).items():
            if path in given:
                backups.put_back(replace(versions.before, repo=checkout), [path], overwrite=[path])
                given.remove(path)
