"""Watches a working tree through a step: a snapshot before, one after, and the record of what changed."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Collection
from pathlib import Path

import busdev_gitops as gitops
from busdev_cli.state.ledger import Ledger
from busdev_cli.state.records import ChangeRow
from busdev_cli.state.run import RunningStep


def _store(ledger: Ledger, run: int, tree: Path) -> Path:
    return ledger.run_folder(run) / "snapshots" / hashlib.sha256(os.fsencode(tree)).hexdigest()[:12]


def patch_path(ledger: Ledger, change: ChangeRow) -> Path:
    """Where the patch of a change is kept, until it is pruned."""
    return ledger.run_folder(change.run) / "streams" / f"change-{change.id}.patch"


def saved_snapshot(ledger: Ledger, repo: gitops.Repository, change: ChangeRow, when: str) -> gitops.Snapshot:
    """The snapshot "before" or "after" a recorded change."""
    return gitops.load_snapshot(repo, _store(ledger, change.run, repo.root), f"{change.id}-{when}")


class Watch:
    def __init__(self, ledger: Ledger, repo: gitops.Repository, change: ChangeRow, before: gitops.Snapshot) -> None:
        self.repo, self.scope, self.before = repo, change.scope, before
        self.id = change.id
        self._ledger, self._change = ledger, change
        self._seen: tuple[gitops.Snapshot, gitops.Difference] | None = None

    @classmethod
    def begin(cls, step: RunningStep, repo: gitops.Repository, scope: str = "", also: Collection[str] = ()) -> Watch:
        """The first snapshot is saved at once, so that another process can finish the step."""
        ledger, run = step.run.ledger, step.run.id
        before = gitops.take_snapshot(repo, _store(ledger, run, repo.root), scope, also=also)
        row = ledger.insert("changes", run=run, step=step.id, tree=repo.root, scope=scope)
        before.save(f"{row}-before")
        return cls(ledger, repo, ChangeRow(row, run, step.id, str(repo.root), scope, None), before)

    @classmethod
    def resume(cls, ledger: Ledger, repo: gitops.Repository, change: ChangeRow) -> Watch:
        return cls(ledger, repo, change, saved_snapshot(ledger, repo, change, "before"))

    def look(self) -> tuple[gitops.Snapshot, gitops.Difference]:
        """The tree now, and how it differs from before. It is looked at again only after `touched`."""
        if self._seen is None:
            store = _store(self._ledger, self._change.run, self.repo.root)
            now = gitops.take_snapshot(self.repo, store, self.scope, since=self.before)
            self._seen = now, gitops.compare(self.before, now)
        return self._seen

    def touched(self) -> None:
        self._seen = None

    def close(self) -> None:
        after, difference = self.look()
        after.save(f"{self._change.id}-after")
        paths = [change.path for change in difference.files]
        if paths:
            patch = patch_path(self._ledger, self._change)
            patch.parent.mkdir(parents=True, exist_ok=True)
            patch.write_bytes(gitops.make_patch(self.before, after, paths))
        self._ledger.update("changes", self._change.id, files=json.dumps(paths))
