"""Where a new worktree or clean checkout goes, and the label by which a worktree is found again."""

import json
import os
import re
from pathlib import Path
from typing import NamedTuple

from busdev_gitops.disk.store import write_atomically
from busdev_gitops.errors import GitError
from busdev_gitops.repository import Repository

# In a worktree's git directory.
LABEL = "bus-dev-worktree"
_VERSION = 1


class Label(NamedTuple):
    """The branch that a worktree was made for, and the worktree's path from the main checkout."""

    branch: str
    place: str


def worktree_path(repo: Repository, branch: str) -> Path:
    """Return the folder that a new worktree of `branch` would get."""
    import hashlib

    main = repo.main_root
    folder = _chosen_folder(repo)
    if folder is None:
        return main.with_name(main.name + name_ending(branch))
    # Repositories of the same name may share the folder.
    unique = hashlib.sha256(os.fsencode(repo.common_dir)).hexdigest()[:6]
    return folder.resolve() / f"{main.name}-{unique}{name_ending(branch)}"


def name_ending(branch: str) -> str:
    """Return how the name of the folder for `branch` ends."""
    return "." + branch.replace("/", "-")


def keep_out_of_status(repo: Repository, path: Path) -> None:
    """Make Git ignore a worktree at `path` and its like, if that is inside the main checkout."""
    main = repo.main_root
    if path.is_relative_to(main):
        start = path.parent.relative_to(main) / f"{main.name}-"
        escaped = re.sub(r"([*?[\\])", r"\\\1", start.as_posix())
        repo.exclude(f"/{escaped}{'[0-9a-f]' * 6}.*/")


def write_label(repo: Repository, admin: Path, root: Path, branch: str) -> None:
    """Mark the worktree at `root`, whose git directory is `admin`, as made for `branch`."""
    data = {"version": _VERSION, "branch": branch, "place": os.path.relpath(root, repo.main_root)}
    write_atomically(admin / LABEL, json.dumps(data).encode())


def read_label(admin: Path) -> Label | None:
    """Return the label in a worktree's git directory. The user's own worktrees have none."""
    try:
        data = json.loads((admin / LABEL).read_bytes())
        if data["version"] != _VERSION:
            raise GitError(f"{admin / LABEL} was written by a newer bus-dev", "upgrade bus-dev")
        return Label(data["branch"], data["place"])
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _chosen_folder(repo: Repository) -> Path | None:
    """None stands for beside the main checkout."""
    chosen = repo.worktree_dir() if repo.worktree_dir else None
    if chosen and (chosen == "~" or chosen.startswith("~/")):
        return _home(repo) / chosen[2:]
    if chosen:
        return repo.main_root / chosen
    if _is_writable(repo.main_root.parent):
        return None
    cache = Path(repo.env.get("XDG_CACHE_HOME", ""))
    if not cache.is_absolute():
        cache = _home(repo) / ".cache"
    return cache / "bus-dev-worktrees"


def _home(repo: Repository) -> Path:
    if not repo.env.get("HOME"):
        raise GitError("HOME is not set, so there is no folder for worktrees", "set `worktree.dir` to a full path")
    return Path(repo.env["HOME"])


def _is_writable(folder: Path) -> bool:
    # Root can write anywhere, but a folder that was made read-only is meant to stay as it is.
    return os.access(folder, os.W_OK) and bool(folder.stat().st_mode & 0o222)
