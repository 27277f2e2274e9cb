"""The sandbox keeps the ignored files that have no copy read-only, and hides the copies of the rest."""

from __future__ import annotations

import os
from pathlib import Path

import busdev_gitops as gitops
from busdev_runner.ignored.records import uncopied_paths
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.workspace import Workspace

# Each is a mount, and bubblewrap takes only so many.
_MOST_UNCOPIED = 1000


def without_copy(workspace: Workspace) -> list[Path]:
    """The ignored files and folders that `undo` could not bring back."""
    if (repo := workspace.repository) is None:
        return []
    paths = (repo.root / path for path in uncopied_paths(Ledger.of(repo), workspace.root))
    # A rule for a link would show its target, wherever that is.
    return [path for path in paths if not path.is_symlink()][:_MOST_UNCOPIED]


def stores_around(repo: gitops.Repository) -> list[Path]:
    """Where this repository, its submodules and its superprojects keep copies. One may be of a hidden file."""
    name = Ledger.of(repo).store.folder.name
    git_dirs = [repo.common_dir, *repo.common_dir.parents, *(folder / ".git" for folder in repo.root.parents)]
    for folder, inner, _ in os.walk(repo.common_dir / "modules"):
        if "objects" in inner and "refs" in inner:
            git_dirs.append(Path(folder))
            inner[:] = {"modules"}.intersection(inner)
    return [folder / name for folder in git_dirs if os.path.lexists(folder / name)]
