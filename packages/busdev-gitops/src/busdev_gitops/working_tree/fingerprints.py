"""One value for the content of a tree, whether it is in the working tree, staged or committed."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from busdev_gitops.errors import GitError
from busdev_gitops.index import GITLINK, Listing, scratch, update_entries
from busdev_gitops.nesting import nested
from busdev_gitops.pathspecs import selector
from busdev_gitops.repository import Repository, join_paths, literal, relative_path, split_paths
from busdev_gitops.working_tree.status import stageable

# Path, mode and id. An initialised submodule appears as its files.
_Files = Iterator[tuple[str, str, str]]


def tree_fingerprint(repo: Repository, exclude: Iterable[str] = (), scope: str | Path = "") -> str:
    """Fingerprint the files that are not ignored, in submodules too, less the pathspecs in `exclude`."""
    scope = relative_path(repo, scope)
    return digest_files(_working_files(repo, scope, ""), selector(exclude))


def require_commit(repo: Repository, name: str) -> str:
    """Return the id of a commit that must exist."""
    if found := repo.commit_id(name):
        return found
    raise GitError(f'"{name}" is not a commit in {repo.root}')


@contextmanager
def as_if_staged(repo: Repository, scope: str, *options: str) -> Iterator[Repository]:
    """Give a view of `repo` in which every change under `scope` is staged; nothing is written to the repository."""
    found = stageable(repo, scope)
    unstaged = [path for path, item in found.tracked.items() if item.unstaged != "."]
    with scratch(repo, copy=True) as (view, _):
        files = [path for path in found.untracked if not path.endswith("/")]
        update_entries(view, [*unstaged, *found.conflicted, *files], *options)
        yield view


def _working_files(repo: Repository, scope: str, prefix: str) -> _Files:
    with as_if_staged(repo, scope, "--info-only") as view:
        index = Listing.read(view, scope)
        # `git status` does not look at these, but the checks do.
        if hidden := [record.path for record in index.unwatched() if os.path.lexists(repo.root / record.path)]:
            for option in ("--no-assume-unchanged", "--no-skip-worktree"):
                view.git("update-index", option, "-z", "--stdin", stdin=join_paths(hidden))
            update_entries(view, hidden, "--info-only")
            index = Listing.read(view, scope)
        others = split_paths(view.git("ls-files", "--others", "--exclude-standard", "-z", "--", literal(scope)))
    for folder in others:
        if folder.endswith("/") and (child := nested(repo, folder)) and child.git_dir == child.common_dir:
            yield from _working_files(child, "", prefix + folder)
    for record in index:
        if record.mode == GITLINK and (child := nested(repo, record.path)):
            yield from _working_files(child, "", f"{prefix}{record.path}/")
        else:
            yield prefix + record.path, record.mode, record.id


def digest_files(files: _Files, is_excluded: Callable[[str], bool]) -> str:
    """Hash a listing of files."""
    import hashlib

    lines = sorted(f"{mode} {blob} {path}" for path, mode, blob in files if not is_excluded(path))
    return hashlib.sha256(join_paths(lines)).hexdigest()
