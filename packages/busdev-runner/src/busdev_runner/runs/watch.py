"""Watches a working tree through a step: a snapshot before, one after, and the record of what changed."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Collection, Iterable
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

import busdev_gitops as gitops
from busdev_gitops.snapshots import backups
from busdev_runner.errors import Failure
from busdev_runner.ignored import UNCOVERED
from busdev_runner.ignored.installs import InstallsWatch
from busdev_runner.ignored.messages import about_displaced
from busdev_runner.ignored.records import record_uncovered
from busdev_runner.ignored.watching import IgnoredWatch
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.ledger.records import ChangeRow
from busdev_sandbox import is_inside

# Kinds of fact: the paths whose index entries a change altered, and by tree the keys of what agents added, by path.
_STAGED, SECRETS = "staged", "secrets"


def _store(ledger: Ledger, run: int, tree: Path) -> Path:
    """The folder for a new change's snapshots."""
    return ledger.run_folder(run) / "snapshots" / hashlib.sha256(os.fsencode(ledger.name_of(tree))).hexdigest()[:12]


def patch_path(ledger: Ledger, change: ChangeRow) -> Path:
    """Where the patch of a change is kept, until it is pruned."""
    return ledger.run_folder(change.run) / "streams" / f"change-{change.id}.patch"


def staged_paths(ledger: Ledger, change: ChangeRow) -> list[str]:
    """The paths whose index entries `undo` puts back, whether or not their files changed."""
    return list(ledger.fact(_STAGED, str(change.id)) or ())


def ref_warnings(difference: gitops.Difference) -> list[tuple[str, str]]:
    """A text and a hint for each lost branch, tag or stash. Runs beside this one delete their own branches."""
    return [
        (lost.description + (f" in {lost.repository}" if lost.repository else ""), f"`{lost.command}` brings it back")
        for lost in difference.lost_refs
        if not lost.ref.startswith(("refs/heads/bus-dev/run-", "refs/heads/bus-dev-run-"))
    ]


def saved_snapshot(ledger: Ledger, repo: gitops.Repository, change: ChangeRow, when: str) -> gitops.Snapshot:
    """The snapshot "before" or "after" a recorded change."""
    # The folder is found by what it holds: an earlier release named it after where the tree was then.
    saved = next(ledger.run_folder(change.run).glob(f"snapshots/*/{change.id}-before.json"), None)
    folder = saved.parent if saved else _store(ledger, change.run, repo.root)
    return gitops.load_snapshot(repo, folder, f"{change.id}-{when}")


def compare(before: gitops.Snapshot, after: gitops.Snapshot, root: Path) -> gitops.Difference:
    """What changed in the tree at `root`, less the files that our own output goes to."""
    difference = gitops.compare(before, after)
    logs = _logs() if difference.files else set()
    return replace(difference, files=tuple(file for file in difference.files if str(root / file.path) not in logs))


def _logs() -> set[str]:
    """What our process group is writing, as after `> log`, `| tee log` or nohup. An agent has a group of its own."""
    import psutil

    found: set[str] = set()
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            if pid == os.getpid() or (os.name == "posix" and os.getpgid(pid) == os.getpgrp()):
                found.update(file.path for file in psutil.Process(pid).open_files() if getattr(file, "mode", "") != "r")
    return found


class Watch:
    def __init__(self, ledger: Ledger, repo: gitops.Repository, change: ChangeRow, before: gitops.Snapshot) -> None:
        self.repo, self.scope, self.before = repo, change.scope, before
        self.id = change.id
        # Changes that are the user's: a contract and `undo` must leave them.
        self.theirs: set[str] = set()
        # What the contract put back or set aside.
        self.put_back: set[str] = set()
        # The user asked this step to stage, so the index is not for `undo` to put back.
        self.stages = False
        # None in a checkout that bus-dev made, whose ignored files are copies.
        self.ignored: IgnoredWatch | None = None
        self.installs: InstallsWatch | None = None
        # Once it is closed: what became of the ignored files.
        self.ignored_changes: list[backups.IgnoredChange] = []
        # What the person has yet to be told.
        self.remarks: list[gitops.Remark] = []
        self._ledger, self._change = ledger, change
        self._held = ExitStack()
        self._held.enter_context(ledger.store.in_use())
        ledger.spare.guard(change.id)
        self._seen: tuple[gitops.Snapshot, gitops.Difference] | None = None

    @classmethod
    def begin(
        cls,
        ledger: Ledger,
        run: int,
        step: int,
        repo: gitops.Repository,
        scope: str = "",
        also: Collection[str] = (),
        only_ignored: Collection[str] | None = None,
    ) -> Watch:
        """The first snapshot is saved at once, so that another process can finish the step."""
        with ledger.store.in_use():
            before = gitops.take_snapshot(repo, _store(ledger, run, repo.root), scope, also=also, shared=ledger.store)
            row = ledger.insert("changes", run=run, step=step, tree=repo.root, scope=scope)
            watch = cls(ledger, repo, ChangeRow(row, run, step, str(repo.root), scope, None), before)
            # The record of a run inside a sandbox ends with that run, and the run around it has the copies.
            if not gitops.is_prepared(repo) and not is_inside():
                watch.ignored = IgnoredWatch.begin(ledger, before, watch._ignored_file, watch.remarks, only_ignored)
                if only_ignored is None:
                    watch.installs = InstallsWatch(before)
            watch._save(before, "before")
        return watch

    @classmethod
    def resume(cls, ledger: Ledger, repo: gitops.Repository, change: ChangeRow) -> Watch:
        watch = cls(ledger, repo, change, saved_snapshot(ledger, repo, change, "before"))
        watch.ignored = IgnoredWatch.resume(repo, watch._ignored_file, watch.remarks)
        return watch

    @property
    def _ignored_file(self) -> Path:
        return self.before.store.folder / f"{self.id}-ignored.json"

    def look(self) -> tuple[gitops.Snapshot, gitops.Difference]:
        """The tree now, and how it differs from before. It is looked at again only after `touched`."""
        if self._seen is None:
            store = self.before.store.folder
            if not (self.repo.git_dir / "HEAD").exists():
                message = f"the repository in {self.repo.git_dir} was deleted, and the snapshots with it"
                raise Failure(message, "bus-dev can put nothing back; restore it from a clone or a backup")
            try:
                now = gitops.take_snapshot(self.repo, store, self.scope, since=self.before, shared=self._ledger.store)
            except gitops.GitError as error:
                hint = f"fix that, then `bus-dev undo {self._change.run}` lists them"
                raise Failure(f"the changes of run {self._change.run} are unchecked: {error}", hint) from error
            difference = compare(self.before, now, self.repo.root)
            if self.ignored and difference.vanished_ignored:
                watched = self.ignored.before.paths_and_folders()
                unwatched = (path for path in difference.vanished_ignored if path not in watched)
                unwatched = (path for path in unwatched if not (self.installs and self.installs.covers(path)))
                difference = replace(difference, vanished_ignored=tuple(unwatched))
            if difference.lost_refs or any(move.kind != "committed" for move in difference.moves):
                gitops.recover_commits(self.before)
            self._seen = now, difference
        return self._seen

    def require_copies(self) -> None:
        """Raise if the store was deleted. If the whole git directory was, `look` says so."""
        folder = self.before.store.objects.parent  # A snapshot of version 1 has its copies beside it.
        if not (folder / "objects").exists() and (self.repo.git_dir / "HEAD").exists():
            message = f"{folder} was deleted, and with it the copies of your uncommitted files"
            raise Failure(message, "nothing was checked or put back; `git status` shows what is there now")

    def touched(self) -> None:
        self._seen = None
        if self.ignored:
            self.ignored.touched()

    def exposed(self) -> dict[str, str]:
        """Each new file that holds the content of an ignored one, with that file."""
        if not self.ignored:
            return {}
        return backups.exposed_files(self.ignored.before, self.ignored.now(), *self.look())

    def restore(self, snapshot: gitops.Snapshot, paths: Iterable[str], staged: Iterable[str] = ()) -> list[str]:
        """As `gitops.restore`. An ignored or very large file that is in the way is moved, as no patch can hold it."""
        self.touched()
        if not (failed := gitops.restore(snapshot, paths, staged=staged)):
            return []
        if not (obstacles := backups.unrecorded_obstacles(snapshot, self.look()[0], failed)):
            return failed
        folder = backups.displaced_folder(self.repo)
        self.remarks.append(about_displaced(backups.displace(self.repo.root, obstacles, folder), folder))
        self.touched()
        return gitops.restore(snapshot, failed)

    def note_secrets(self) -> list[gitops.Finding]:
        """What the step has added that should not be committed. It is remembered for whatever stages later."""
        after, difference = self.look()
        paths = (file.path for file in difference.files if file.path not in self.theirs)
        if findings := gitops.added_secrets(self.before, after, paths):
            known = self._ledger.fact(SECRETS, self._ledger.name_of(self.repo.root)) or {}
            for finding in findings:
                known[finding.path] = sorted({*known.get(finding.path, ()), finding.key})
            self._ledger.remember(SECRETS, self._ledger.name_of(self.repo.root), known)
        return findings

    def close(self) -> None:
        with self._held:
            after, difference = self.look()
            self._save(after, "after")
            self._note_exposed()
            paths = [change.path for change in difference.files if change.path not in self.theirs]
            if paths:
                patch = patch_path(self._ledger, self._change)
                patch.parent.mkdir(parents=True, exist_ok=True)
                patch.write_bytes(gitops.make_patch(self.before, after, set(paths) - self._private()))
            # After a commit the index must go on matching it, but for what only the index had held.
            staged = () if self.stages else difference.lost_staged if difference.moves else difference.staged
            if staged := tuple(path for path in staged if path not in self.theirs):
                self._ledger.remember(_STAGED, str(self.id), staged)
            else:
                self._ledger.forget(_STAGED, str(self.id))
            if self.ignored:
                self.ignored_changes = self.ignored.close(self._ledger, self._change, self.theirs)
            self._ledger.update("changes", self._change.id, files=json.dumps(paths))
            self._ledger.spare.release(self.id)

    def _note_exposed(self) -> None:
        """One that is still there, as after a kill, must stay out of later patches and commits too."""
        if exposed := self.exposed():
            record_uncovered(self._ledger, self.repo.root, exposed)

    def _private(self) -> set[str]:
        """The files that Git sees, but that hold what it ignored until an agent stepped in."""
        private = set(self._ledger.fact(UNCOVERED, self._ledger.name_of(self.repo.root)) or ())
        return private.union(self.ignored.named if self.ignored else ())

    def keep(self, record: Path) -> None:
        """Let a file of the records, such as a patch, outlive a power cut, and their deletion by a later agent."""
        backups.flush([record, record.parent])
        self._ledger.spare.keep(record)

    def _save(self, snapshot: gitops.Snapshot, when: str) -> None:
        snapshot.save(f"{self.id}-{when}")
        self.keep(self.before.store.folder / f"{self.id}-{when}.json")
