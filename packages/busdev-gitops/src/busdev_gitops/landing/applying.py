"""Bringing a worktree's commits to another checkout, which only ever fast-forwards."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from busdev_gitops.errors import GitError, name_some
from busdev_gitops.index import GITLINK
from busdev_gitops.landing.checkouts import ABSENT, Versions, changed_versions, finish_interrupted, move_checkout
from busdev_gitops.landing.handing_over import as_handed_over, giving_way
from busdev_gitops.nesting import nested
from busdev_gitops.pathspecs import folders_of
from busdev_gitops.repository import Repository, is_ancestor
from busdev_gitops.working_tree.fingerprints import require_commit
from busdev_gitops.working_tree.letter_case import ignores_case
from busdev_gitops.working_tree.status import report


class HandedOver(NamedTuple):
    """Commits that were made of uncommitted files. Such files give way if they are still the same."""

    commits: Sequence[str]
    # It is given the folder that keeps those which gave way.
    on_kept: Callable[[Path], None]


def fast_forward_to(repo: Repository, commit: str, handed: HandedOver | None = None) -> list[str]:
    """Move the checkout `repo` up to a commit that descends from its own; return warnings."""
    return _advance(repo, commit, handed) if repo.head() != commit else finish_interrupted(repo)


def _advance(repo: Repository, commit: str, handed: HandedOver | None = None, *, detach: bool = False) -> list[str]:
    """Check out `commit`. Submodules go first, so that a repeat after a kill still sees what is left to do."""
    warnings = finish_interrupted(repo)
    changes = changed_versions(repo, "HEAD", commit)
    yielding = _yielding(repo, handed.commits if handed else ())
    if blocked := [path for path in _in_the_way(repo, changes) if path not in yielding]:
        raise GitError(
            f"uncommitted files in {repo.root} are in the way: {name_some(blocked)}",
            "commit, stash or move them, and try again",
        )
    for path, ((_, old), (new_mode, new)) in changes.items():
        if new_mode == GITLINK and (child := nested(repo, path)):
            warnings += _advance_submodule(child, old, new)
    # `merge.verifySignatures` is for other people's commits, and would refuse those made here with no key.
    move: tuple[str, ...] = ("merge", "--ff-only", "--no-autostash", "--no-verify-signatures")
    if detach:
        move = ("checkout", "--no-recurse-submodules", "--detach")
    # The user's options for merges into this branch, such as --squash, would make this something else.
    plain = ("-c", f"branch.{repo.branch()}.mergeoptions=")
    with giving_way(repo, yielding, commit) as folder:
        move_checkout(repo, commit, *plain, *move, "--quiet", "--no-overwrite-ignore", commit)
    if handed and folder and folder.exists():
        handed.on_kept(folder)
    return warnings


def _yielding(repo: Repository, commits: Sequence[str]) -> set[str]:
    paths: set[str] = set()
    # After a rebase by hand, Git may have dropped one.
    for commit in filter(repo.commit_id, commits):
        paths |= as_handed_over(repo, commit, changed_versions(repo, f"{commit}^", commit))
    return paths


def _advance_submodule(child: Repository, old: str, new: str) -> list[str]:
    finish_interrupted(child)
    head = require_commit(child, "HEAD")
    if not child.commit_id(new):
        return [f"the submodule {child.root} lacks commit {new[:12]} and was left as it is"]
    if is_ancestor(child, new, head) and head != old:
        return []
    forward = is_ancestor(child, head, new)
    if (forward or head == old) and not _in_the_way(child, changed_versions(child, "HEAD", new)):
        return _advance(child, new, detach=not forward)
    keeper = f"bus-dev/{new[:12]}"
    child.git("update-ref", f"refs/heads/{keeper}", new)
    return [f"the submodule {child.root} has work of its own and was left as it is; its new commits are on {keeper}"]


def _in_the_way(repo: Repository, changes: Versions) -> list[str]:
    found = report(repo, "", "--ignore-submodules=all")
    folders = {folder[:-1] for path in changes for folder in folders_of(path)}
    files = {path for path, (_, (new_mode, _)) in changes.items() if new_mode != GITLINK}
    blocked = {
        path
        for path in (*found.tracked, *found.untracked)
        if path in files or path in folders or any(folder[:-1] in files for folder in folders_of(path))
    }
    return sorted(blocked.union(found.conflicted, _occupied(repo, changes, files)))


def _occupied(repo: Repository, changes: Versions, files: set[str]) -> list[str]:
    """Return each new file whose place is taken, as by an ignored one, which `git status` does not show."""
    taken = [path for path in files if changes[path][0] == (ABSENT, "") and os.path.lexists(repo.root / path)]
    if taken and ignores_case(repo):
        # After a rename that changes only letter case, the new name finds the old file.
        leaving = {path.casefold() for path in files if changes[path][1] == (ABSENT, "")}
        taken = [path for path in taken if path.casefold() not in leaving]
    return [path for path in taken if not (repo.root / path).is_dir()]
