"""Committed history, read in bulk through pygit2."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from busdev_gitops.errors import GitError
from busdev_gitops.repository import Repository, relative_path

if TYPE_CHECKING:
    import pygit2

_BRANCHES = ("refs/heads/", "refs/remotes/")


def recent_subjects(repo: Repository, count: int) -> list[str]:
    """Return the subjects of the latest commits that are not merges, newest first."""
    with _opened(repo) as history:
        if history.head_is_unborn:
            return []
        commits = (commit for commit in history.walk(history.head.target) if len(commit.parent_ids) < 2)
        return [commit.raw_message.decode(errors="replace").partition("\n")[0] for commit in islice(commits, count)]


def names_on_branches(repo: Repository, folder: str | Path) -> set[str]:
    """Return the names of the entries of `folder` on every branch, those already fetched from a remote included."""
    folder = relative_path(repo, folder)
    import pygit2

    with _opened(repo) as history:
        # A symbolic one, such as origin/HEAD, adds nothing and may lead nowhere.
        tips = (history.references[name] for name in history.references if name.startswith(_BRANCHES))
        roots = (tip.peel(pygit2.Tree) for tip in tips if isinstance(tip.target, pygit2.Oid))
        trees = {root[folder].id: root[folder] for root in roots if folder in root}
        return {entry.name or "" for tree in trees.values() if isinstance(tree, pygit2.Tree) for entry in tree}


@contextmanager
def _opened(repo: Repository) -> Iterator["pygit2.Repository"]:
    import pygit2

    try:
        history = pygit2.Repository(str(repo.git_dir))
        try:
            yield history
        finally:
            history.free()
    except (pygit2.GitError, KeyError, ValueError, OSError) as error:
        raise GitError(f"pygit2 cannot read the history of {repo.root}: {error}") from error
