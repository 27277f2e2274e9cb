"""A checkout of one commit that nobody has touched, for as long as a check needs it."""

import itertools
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from busdev_gitops.disk.locks import lock_file
from busdev_gitops.disk.placement import name_ending, worktree_path
from busdev_gitops.errors import GitError
from busdev_gitops.nesting import children, declared_submodules, nested
from busdev_gitops.places import listed_worktrees
from busdev_gitops.repository import Repository, file_errors
from busdev_gitops.worktrees.linked import add_detached, delete_checkout, is_unfinished, repair_worktrees
from busdev_gitops.worktrees.setup import fill_submodules

# Each checkout has a numbered lock here. A lock that is free marks a checkout whose process was killed.
_LOCKS = "bus-dev-clean-v1"
_NAME = "bus-dev-clean-"


@contextmanager
def clean_checkout(repo: Repository, commit: str, *, home: Repository | None = None) -> Iterator[Repository]:
    """Give a detached worktree of `commit`, placed as other worktrees are, and remove it afterwards.

    Submodules get their objects from those of `repo`. One stays empty, as it would in a landing, unless `.gitmodules`
    names it and the checkout `home` (by default `repo`) has it too.
    """
    with ExitStack() as stack:
        with file_errors(f"cannot make a clean checkout of {repo.main_root}"):
            path = stack.enter_context(_free_place(repo))
            stack.callback(_remove, repo, path)
            checkout = add_detached(home or repo, path, commit)
            fill_submodules(repo, checkout)
            _empty_strangers(checkout, home or repo)
        yield checkout


def remove_abandoned_checkouts(repo: Repository) -> None:
    """Remove the clean checkouts that killed processes have left."""
    for lock in (repo.common_dir / _LOCKS).glob("*"):
        with _held(lock) as ours:
            if ours:
                _remove_abandoned(repo, lock.name)


@contextmanager
def _free_place(repo: Repository) -> Iterator[Path]:
    """Take the lowest free number, since build caches go by path; and clear away what killed processes left."""
    folder = repo.common_dir / _LOCKS
    folder.mkdir(exist_ok=True)
    repair_worktrees(repo)
    remove_abandoned_checkouts(repo)
    for number in map(str, itertools.count(1)):
        with _held(folder / number) as ours:
            if ours and not _place(repo, number).exists():
                yield _place(repo, number)
                return


def _place(repo: Repository, number: str) -> Path:
    return worktree_path(repo, _NAME + number)


def _remove_abandoned(repo: Repository, number: str) -> None:
    """It may lie where an earlier setting put it."""
    for root, admin in listed_worktrees(repo.common_dir).items():
        if root.name.endswith(name_ending(_NAME + number)) and is_unfinished(admin):
            _remove(repo, root)


@contextmanager
def _held(lock: Path) -> Iterator[bool]:
    with lock.open("a") as file:
        yield lock_file(file, wait=False)


def _remove(repo: Repository, path: Path) -> None:
    # What cannot be removed, such as root's files from a container, must not turn a result into an error.
    with suppress(GitError, OSError):
        delete_checkout(repo, path)


def _empty_strangers(checkout: Repository, home: Repository) -> None:
    filled = children(checkout)
    declared = declared_submodules(checkout) if filled else []
    for path, child in filled.items():
        if path in declared and (original := nested(home, path)):
            _empty_strangers(child, original)
        else:
            shutil.rmtree(child.root)
            child.root.mkdir()
