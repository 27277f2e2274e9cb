"""A module's settings and checks count even where a sparse checkout keeps `.bus` off the disk."""

from __future__ import annotations

from pathlib import Path

import busdev_gitops as gitops
from busdev_runner.errors import Failure
from busdev_runner.text import listed


def absent_rules(repo: gitops.Repository | None, root: Path) -> list[str]:
    """The files of the module at `root` that are in `.bus` but outside the cone, by their paths from `root`."""
    # Every command asks, so the usual answer must need no import and no git.
    if repo is None or not (repo.git_dir / "info" / "sparse-checkout").exists():
        return []
    scope = root.relative_to(repo.root)
    paths = (Path(path).relative_to(scope).as_posix() for path in gitops.outside_cone(repo, f"{scope / '.bus'}"))
    return [path for path in paths if path.startswith(".bus/dev")]


def require_on_disk(repo: gitops.Repository | None, root: Path, script: str) -> None:
    """Raise if a script action that is to run in this checkout is outside its cone."""
    if repo and f".bus/dev/{script}.sh" in absent_rules(repo, root):
        folder = (root / ".bus").relative_to(repo.root)
        raise Failure(
            f"the script action {script} is outside this sparse checkout", f"run `git sparse-checkout add {folder}`"
        )


def what_is_left_out(home: gitops.Repository, commit: str) -> str:
    """A sentence on what our checkouts of `commit` lack; empty if they are whole."""
    paths = gitops.left_out_briefly(home, commit)
    return f"the checks ran without {listed(paths)}, which this partial clone has not fetched" if paths else ""
