"""A branch's own work beside a base that moves: finding it, merging the base in, and making it linear again.

The work is always the difference from a commit `start` to the branch's tip. Merges use `start` as their base, so
commits that the base has squashed or dropped never come back.
"""

import os
from collections.abc import Sequence
from contextlib import suppress

from busdev_gitops.commits.replay import (
    copy_commits,
    note_applied,
    picked_tree,
    recommit,
    signing_options,
    tree_of,
    was_applied,
)
from busdev_gitops.errors import ConflictError
from busdev_gitops.index import private_index
from busdev_gitops.repository import Repository, is_ancestor
from busdev_gitops.worktrees.linked import find_worktree
from busdev_gitops.worktrees.setup import copy_submodule_commits

_MOST_SEARCHED = 2000


def start_of_work(repo: Repository, known: str, tip: str, base: str | None) -> str:
    """Return the commit from which `tip` differs by its own work alone. `known` was that before it last moved."""
    fork = repo.line("merge-base", tip, base) if base else None
    if fork is None or fork == known:
        return known
    return known if is_ancestor(repo, fork, known) and is_ancestor(repo, known, tip) else fork


def start_after_move(repo: Repository, known: str, tip: str, base: str | None) -> str:
    """The same where someone else moved `tip`. Their merge of `base` keeps what `known` has and `base` has dropped."""
    start = start_of_work(repo, known, tip, base)
    if start == known or is_ancestor(repo, known, start) or not is_ancestor(repo, known, tip):
        return start
    with suppress(ConflictError):
        fork = repo.line("merge-base", known, start)
        if fork and merged_tree(repo, fork, known, start) == tree_of(repo, start):
            return start
    return known


def start_after_merges(repo: Repository, start: str, commits: Sequence[str]) -> str | None:
    """Return `start`, or the later commit that these have merged in. None if they have merged in unrelated work."""
    for commit in commits:
        other = repo.commit_id(f"{commit}^2")
        if other and not is_ancestor(repo, other, start):
            if not is_ancestor(repo, start, other):
                return None
            start = other
    return start


def own_commits(repo: Repository, tip: str, *known: str) -> tuple[str, ...]:
    """Return the commits that `tip` has after the `known` ones, oldest first, less what merges brought."""
    listing = repo.git("rev-list", "--reverse", "--first-parent", "--ignore-missing", tip, "--not", *known, "--")
    return tuple(listing.decode().split())


def copies_in(repo: Repository, commits: Sequence[str], start: str, base: str) -> tuple[str, ...]:
    """Return the commits of `base` that are these ones, or rebased copies of them; or none, if any is missing."""
    form = ("--no-show-signature", "--no-merges", "--format=%H %at %ae %s")
    own = repo.git("log", *form, "--no-walk=unsorted", *commits, "--", check=False) if commits else b""
    others = repo.git("log", *form, f"-{_MOST_SEARCHED}", base, f"^{start}", "--", check=False)
    by_mark = {line.partition(b" ")[2]: line.partition(b" ")[0] for line in others.splitlines()}
    found = [by_mark.get(line.partition(b" ")[2]) for line in own.splitlines()]
    return tuple(commit.decode() for commit in found if commit) if all(found) else ()


def was_squashed(repo: Repository, start: str, tip: str, base: str) -> bool:
    """Tell whether one commit of `base` made all the changes from `start` to `tip`, whose lines have changed since."""
    if not would_conflict(repo, start, tip, base):
        return False
    commits = repo.git("rev-list", f"-{_MOST_SEARCHED}", base, f"^{start}", "--")
    listed = f"{as_one_commit(repo, start, tip)}\n".encode() + commits
    patches = repo.git("diff-tree", "--stdin", "--patch", "--binary", stdin=listed)
    own, *others = (line.split()[0] for line in repo.git("patch-id", "--stable", stdin=patches).splitlines())
    return own in others


def renamed_to(repo: Repository, old: str) -> str | None:
    """Return the branch that `old` has become, as Git's reflog tells."""
    wanted = f"--grep-reflog=renamed refs/heads/{old} to "
    found = repo.git("log", "--walk-reflogs", "--branches", "-F", wanted, "--format=%gD", "-1", check=False)
    return os.fsdecode(found).strip().rpartition("@{")[0].removeprefix("refs/heads/") or None


def as_one_commit(repo: Repository, start: str, tip: str) -> str:
    """Return a commit, on no branch, that makes all the changes from `start` to `tip`."""
    return repo.git("commit-tree", "--no-gpg-sign", "-m", "work", "-p", start, f"{tip}^{{tree}}").decode().strip()


def merged_tree(repo: Repository, start: str, tip: str, base: str) -> str:
    """Return the tree of `base` with the work from `start` to `tip`. Raise `ConflictError` if they conflict."""
    return picked_tree(repo, as_one_commit(repo, start, tip), base)


def would_conflict(repo: Repository, start: str, tip: str, base: str) -> bool:
    """Tell whether the work from `start` to `tip` conflicts with `base`."""
    if start == base:
        return False
    try:
        merged_tree(repo, start, tip, base)
    except ConflictError:
        return True
    return False


def merge_commit(repo: Repository, start: str, tip: str, base: str, message: str, tree: str | None = None) -> str:
    """Return a commit after `tip` that has taken in `base`. No branch moves. `tree` is the result, if that is known."""
    if tree is None and is_ancestor(repo, base, tip):
        return tip
    if tree is None and tip == start:
        return base
    tree = tree or merged_tree(repo, start, tip, base)
    options = (*signing_options(repo), "-p", tip, "-p", base, "-m", message)
    return repo.git("commit-tree", *options, tree).decode().strip()


def linear_commit(repo: Repository, start: str, tip: str, commits: Sequence[str], base: str) -> str:
    """Return `base` with the work on top and no merge: `tip` itself, copies of its commits, or else one commit."""
    if not commits or is_ancestor(repo, tip, base) or was_applied(repo, tip, base):
        return base
    plain = repo.git("rev-list", "--no-merges", "--no-walk=unsorted", *commits, "--").decode().split()
    has_merges = len(plain) < len(commits)
    if start == base and not has_merges:
        return tip
    copy = None
    with suppress(ConflictError):
        copy = copy_commits(repo, plain, base)
    if copy is None or has_merges:
        # A merge may have changed more than its parents did, as a repair does.
        tree = merged_tree(repo, start, tip, base)
        if copy is None or tree_of(repo, copy) != tree:
            copy = base if tree == tree_of(repo, base) else recommit(repo, _main_commit(repo, plain, tip), tree, base)
    # A note whose result no branch holds counts for nothing.
    note_applied(repo, tip, copy)
    return copy


def _main_commit(repo: Repository, commits: Sequence[str], tip: str) -> str:
    """The commit whose message stands for all: the first that does more than add bus-dev's own scripts."""
    outside = ("--", ":(top,glob,exclude)**/.bus/dev/**")
    useful = repo.git("rev-list", "--no-walk=unsorted", *commits, *outside).decode().split() if commits else []
    return next(iter([*useful, *commits]), tip)


def move_worktree(worktree: Repository, files: str, new: str) -> None:
    """Move a worktree's branch to `new`, and keep its uncommitted work, which the commit `files` holds.

    If the work conflicts with `new`, `ConflictError` is raised and nothing changes. It can be repeated after a kill.
    """
    head = str(worktree.head())
    tree = merged_tree(worktree, head, files, new)
    with private_index(worktree, copy=False) as (view, _):
        view.git("read-tree", files)
        view.git("update-index", "-q", "--refresh", check=False)
        view.git("read-tree", "-m", "-u", "--no-recurse-submodules", files, tree)
    worktree.git("reset", "--quiet", new, "--")


def copy_submodule_work(repo: Repository, branch: str) -> None:
    """Give the submodules of `repo` the commits that those in the worktree of `branch` have made."""
    copy_submodule_commits(find_worktree(repo, branch), repo)
