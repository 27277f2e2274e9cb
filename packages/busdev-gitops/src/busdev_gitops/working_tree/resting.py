"""Blocks in which a working tree is walked once, however many questions are asked about it."""

from contextlib import AbstractContextManager

from busdev_gitops.remembering import AT_REST, COPIED_FROM
from busdev_gitops.repository import Repository


def at_rest(repo: Repository) -> AbstractContextManager[None]:
    """Go round code that writes to this working tree only through Git, or inside `changing`."""
    return AT_REST.of(repo.root)


def changing(repo: Repository) -> AbstractContextManager[None]:
    """Go round a program that may write to this working tree."""
    return AT_REST.suspended(repo.root)


def copying_from(repo: Repository) -> AbstractContextManager[None]:
    """Go round a run. What its checkouts get from this one, the user's, is listed once."""
    return COPIED_FROM.of(repo.root)


def listing(repo: Repository, *args: str) -> bytes:
    """Return the output of a git command that lists the working tree or its index."""
    return AT_REST.recall(repo.root, (args, repo.env.get("GIT_INDEX_FILE")), lambda: repo.git(*args))
