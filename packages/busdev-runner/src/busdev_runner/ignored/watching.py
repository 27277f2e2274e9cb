"""The ignored files of a working tree through one step."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

import busdev_gitops as gitops
from busdev_gitops import Remark
from busdev_gitops.snapshots import backups
from busdev_runner.ignored.messages import about_displaced, about_uncopied
from busdev_runner.ignored.records import Versions, record_changes, record_uncopied
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.ledger.records import ChangeRow


class IgnoredWatch:
    """`remarks` collects what the person must be told."""

    def __init__(self, before: backups.Backup, remarks: list[Remark], named: Collection[str] = ()) -> None:
        self.before = before
        # The files that were asked for by name. Git may no longer ignore them.
        self.named = named
        # Changes that `undo` can take back until the run is pruned, but that are not worth a word.
        self.routine: Collection[str] = ()
        self._remarks = remarks
        self._now: backups.Backup | None = None

    @classmethod
    def begin(
        cls, ledger: Ledger, snapshot: gitops.Snapshot, file: Path, remarks: list[Remark], only: Collection[str] | None
    ) -> IgnoredWatch:
        """Copy the files, or `only` these, and save the list as `file`, so that another process can finish the step."""
        before = backups.back_up(snapshot, only)
        if only is None and (news := record_uncopied(ledger, snapshot.repo.root / snapshot.scope, before.uncopied)):
            remarks.append(about_uncopied(news))
        if before:
            before.save(file)
            ledger.spare.keep(file)
        return cls(before, remarks, only or ())

    @classmethod
    def resume(cls, repo: gitops.Repository, file: Path, remarks: list[Remark]) -> IgnoredWatch | None:
        before = backups.load_backup(repo, file)
        return None if before is None else cls(before, remarks)

    def now(self) -> backups.Backup:
        """The same files now. They are looked at again only after `touched`."""
        if self._now is None:
            self._now = backups.back_up_again(self.before) if self.before else self.before
        return self._now

    def touched(self) -> None:
        self._now = None

    def changes(self) -> list[backups.IgnoredChange]:
        return self.before.changes(self.now())

    def put_back(self, paths: Collection[str], earlier: backups.Backup | None = None) -> list[str]:
        """Make these files as they were when the step began, or in an `earlier` backup, and give those that are."""
        if not paths:
            return []
        # The step's own copy has what an earlier version overwrites. Any other version exists nowhere else.
        overwrite = [] if earlier is None else list(filter(self.before.has_copy, paths))
        result = backups.put_back(self.before if earlier is None else earlier, paths, overwrite=overwrite)
        self.touched()
        if result.displaced:
            self._remarks.append(about_displaced(result.displaced, result.folder))
        return sorted(set(paths).difference(result.failed))

    def close(self, ledger: Ledger, change: ChangeRow, theirs: Collection[str]) -> list[backups.IgnoredChange]:
        """Record what the step changed, less `theirs`, for `undo`, and give what is not routine."""
        found = [one for one in self.changes() if one.path not in theirs]
        found = [one._replace(keep_for_good=False) if one.path in self.routine else one for one in found]
        if self.before:
            record_changes(ledger, change, Versions(self.before, self.now()), found)
        return [one for one in found if one.path not in self.routine]
