"""Git commands that walk a working tree, and blocks in which each runs only once."""

from contextlib import AbstractContextManager

from busdev_gitops.cache import cached, caching
from busdev_gitops.repository import Repository


def cached_listings(repo: Repository) -> AbstractContextManager[None]:
    """Cache `git status` and the like. The block may write to this tree only through Git, or inside `uncached`."""
    return caching(repo.root)


def listing(repo: Repository, *args: str) -> bytes:
    """Return the output of a git command that lists the working tree or its index."""
    return cached(repo.root, (args, repo.env.get("GIT_INDEX_FILE")), lambda: repo.git(*args))
