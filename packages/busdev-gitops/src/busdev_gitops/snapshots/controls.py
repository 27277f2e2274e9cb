"""Hooks and settings: files in the git directory that decide what a later git command runs."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from busdev_gitops.disk.store import Entry, Store, blob_id, same_file
from busdev_gitops.disk.writing import write_entry
from busdev_gitops.repository import Repository, file_errors, split_paths
from busdev_gitops.snapshots.snapshot import Snapshot, repository_of

# What names a program, an author or more settings. Editors and ordinary git commands write other keys at any time.
_WATCHED = re.compile(
    r"core\.(hookspath|fsmonitor|sshcommand|editor|pager)\b"
    r"|(alias|commit|credential|diff|filter|gpg|hook|include|includeif|merge|user)\."
)
# What `npm install` sets in a project that uses husky.
_HUSKY = ("core.hookspath\n.husky/_", "core.hookspath\n.husky")


@dataclass(frozen=True)
class Control:
    """A hook or a config file that is not as a snapshot has it. Only `path` and `is_set_up` are public fields."""

    path: Path
    _earlier: tuple[Entry, bytes] | None
    # Where to note that it was put back.
    _note: Path | None = None
    # Whether all that happened is that husky was switched on.
    is_set_up: bool = False

    @property
    def added(self) -> bool:
        """Whether the snapshot has no such file."""
        return self._earlier is None

    def write_earlier(self, target: str | Path) -> None:
        """Make `target` what this file was."""
        target = Path(target)
        with file_errors(f"cannot write {target}"):
            if self._earlier:
                target.parent.mkdir(parents=True, exist_ok=True)
                write_entry(target.parent, target.name, *self._earlier)
            else:
                target.unlink(missing_ok=True)

    def put_back(self) -> None:
        """Restore the file, and leave a note for steps in other worktrees, whose snapshots may hold the change."""
        if self._note:
            self.write_earlier(self._note / "file")
            with file_errors(f"cannot write {self._note}"):
                self._note.mkdir(parents=True, exist_ok=True)
                (self._note / "time").touch()
        self.write_earlier(self.path)


def keep_controls(repo: Repository, store: Store) -> dict[str, Entry]:
    """Copy the hooks and config files, and return them by their paths from the common git directory."""
    hooks = repo.common_dir / "hooks"
    # The files behind a symlink are somebody's working files.
    inside = [] if hooks.is_symlink() else [path for path in hooks.glob("*") if path.suffix != ".sample"]
    paths = (repo.common_dir / "config", repo.git_dir / "config.worktree", hooks, *inside)
    found = {os.path.relpath(path, repo.common_dir): store.keep(path, "sha1") for path in paths}
    return {name: entry for name, entry in found.items() if entry}


def changed_controls(snapshot: Snapshot) -> list[Control]:
    """Return those that differ now. It runs none of them, so ask before the next snapshot, which may."""
    changed = []
    for prefix, layer in snapshot.layers.items():
        repo, store = repository_of(snapshot, prefix), snapshot.store
        if not (repo.git_dir / "HEAD").exists():
            continue
        with file_errors(f"cannot read the hooks and settings in {repo.common_dir}"):
            now = keep_controls(repo, store)
            for name in sorted({*layer.controls, *now}):
                if control := _control(snapshot, repo, name, layer.controls.get(name), now.get(name)):
                    changed.append(control)
    return changed


def _control(snapshot: Snapshot, repo: Repository, name: str, old: Entry | None, new: Entry | None) -> Control | None:
    store = snapshot.store
    note = snapshot.repo.common_dir / "bus-dev" / "put-back" / blob_id("sha1", 0, [os.fsencode(repo.common_dir / name)])
    if (note / "time").exists() and (note / "time").stat().st_mtime_ns > snapshot.taken:
        old = store.keep(note / "file", "sha1")
    if same_file(old, new):
        return None
    is_set_up = False
    if not name.startswith("hooks"):
        before = _watched_settings(repo, store, old)
        after = _watched_settings(repo, store, new)
        if before is not None and after is not None:
            if before == after:
                return None
            is_set_up = before == [line for line in after if line not in _HUSKY]
    return Control(repo.common_dir / name, old and (old, store.path(old.id).read_bytes()), note, is_set_up)


def _watched_settings(repo: Repository, store: Store, entry: Entry | None) -> list[str] | None:
    """None if git cannot read them."""
    result = repo.run("config", "-z", "--list", "--file", str(store.path(entry.id)) if entry else os.devnull)
    return None if result.returncode else [line for line in split_paths(result.stdout) if _WATCHED.match(line)]
