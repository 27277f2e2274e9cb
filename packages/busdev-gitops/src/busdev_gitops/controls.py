"""Hooks and settings: files in the git directory that decide what a later git command runs."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from busdev_gitops.repository import Repository, file_errors, split_paths
from busdev_gitops.snapshot import Snapshot, repository_of
from busdev_gitops.store import Entry, Store, same_file
from busdev_gitops.writing import write_entry

# What names a program, an author or more settings. Editors and ordinary git commands write other keys at any time.
_WATCHED = re.compile(
    r"core\.(hookspath|fsmonitor|sshcommand|editor|pager)\b"
    r"|(alias|commit|credential|diff|filter|gpg|hook|include|includeif|merge|user)\."
)


@dataclass(frozen=True)
class Control:
    """A hook or a config file that is not as a snapshot has it. `_earlier` is not public."""

    path: Path
    _earlier: tuple[Entry, bytes] | None

    @property
    def added(self) -> bool:
        """Whether the snapshot has no such file."""
        return self._earlier is None

    def write_earlier(self, target: str | Path) -> None:
        """Make `target` what this file was: pass `path` to put it back."""
        target = Path(target)
        with file_errors(f"cannot write {target}"):
            if self._earlier:
                target.parent.mkdir(parents=True, exist_ok=True)
                write_entry(target.parent, target.name, *self._earlier)
            else:
                target.unlink(missing_ok=True)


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
                old, new = layer.controls.get(name), now.get(name)
                if same_file(old, new) or (not name.startswith("hooks") and _same_settings(repo, store, old, new)):
                    continue
                changed.append(Control(repo.common_dir / name, old and (old, store.path(old.id).read_bytes())))
    return changed


def _same_settings(repo: Repository, store: Store, old: Entry | None, new: Entry | None) -> bool:
    watched = []
    for entry in (old, new):
        result = repo.run("config", "-z", "--list", "--file", str(store.path(entry.id)) if entry else os.devnull)
        if result.returncode:
            return False
        watched.append([line for line in split_paths(result.stdout) if _WATCHED.match(line)])
    return watched[0] == watched[1]
