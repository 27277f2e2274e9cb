"""Linked worktrees, each known by its branch. Every operation can be repeated after a kill."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from busdev_gitops.commits.replay import receipt, tree_of, was_applied
from busdev_gitops.disk.placement import keep_out_of_status, name_ending, read_label, worktree_path, write_label
from busdev_gitops.disk.store import write_atomically
from busdev_gitops.disk.temporary import in_use
from busdev_gitops.disk.writing import remove_folder
from busdev_gitops.errors import GitError, name_some
from busdev_gitops.locating import locate
from busdev_gitops.nesting import deepest_first, nested
from busdev_gitops.places import belongs_to, listed_root, listed_worktrees, own_worktrees
from busdev_gitops.repository import Repository, failure, file_errors, is_ancestor
from busdev_gitops.working_tree.filters import link_state, state_for_worktrees
from busdev_gitops.working_tree.since import patch_since
from busdev_gitops.working_tree.sparse import NOT_SPARSE, check_out_without, drop_sparse_settings, left_out
from busdev_gitops.working_tree.status import status
from busdev_gitops.working_tree.unseen import save_files, written_unseen
from busdev_gitops.worktrees.relinking import copy_from_original, is_in_place, relink, stray_folder
from busdev_gitops.worktrees.setup import copy_submodule_commits, fill_submodules
from busdev_gitops.worktrees.spares import fill_from_spare, keep_as_spare, keeps_spares

# A worktree is locked with this reason while it is being made or removed: then it holds nobody's work.
_UNFINISHED = "bus-dev-unfinished"
_THREADS = threading.Lock()


def worktree_roots(repo: Repository) -> list[Path]:
    """Return the root of the main checkout and of every linked worktree that exists."""
    return [root for root in (repo.main_root, *own_worktrees(repo.common_dir)) if root.is_dir()]


def checkouts(repo: Repository) -> Iterator[tuple[Repository, str | None]]:
    """Yield each checkout with its branch, but not one that another run is making or removing."""
    repair_worktrees(repo)
    unfinished = {root for root, admin in own_worktrees(repo.common_dir).items() if is_unfinished(admin)}
    for root in worktree_roots(repo):
        if root in unfinished:
            continue
        try:
            checkout = locate(root, repo.env, repo.hooks)
            branch = checkout.branch() if checkout else None
        except GitError:
            if (root / ".git").exists():
                raise
        else:
            # Without its `.git`, what was found is a repository around the folder.
            if checkout and (root / ".git").exists():
                yield checkout, branch


def repair_worktrees(repo: Repository) -> None:
    """Link again the worktrees that a move of the repository has cut off."""
    for root, admin in listed_worktrees(repo.common_dir).items():
        if not is_in_place(root, admin) and stray_folder(repo, root, admin):
            _reclaim(repo, admin)


def find_worktree(repo: Repository, branch: str) -> Repository | None:
    """Return the worktree that `add_worktree` completed for `branch`, if it is still there, wherever that is.

    After a move of the repository it is repaired first. A copy of the repository gets a copy of the worktree.
    """
    listed = _listed_for(repo, branch)
    if listed is None or is_unfinished(listed[1]):
        return None
    root, admin = listed
    if not is_in_place(root, admin):
        _reclaim(repo, admin, branch)
        root = listed_root(admin) or root
    worktree = locate(root, repo.env, repo.hooks) if is_in_place(root, admin) else None
    return worktree and replace(worktree, worktree_dir=repo.worktree_dir)


def _reclaim(repo: Repository, admin: Path, branch: str | None = None) -> None:
    """Repair a worktree. If it is another repository's and its `branch` is given, copy it."""
    with file_errors(f"cannot repair the worktree {admin.name}"), _one_at_a_time(repo):
        root = listed_root(admin)
        if root is None or is_in_place(root, admin):
            return
        if stray := stray_folder(repo, root, admin):
            relink(repo, root, admin, stray)
        elif branch:
            copy_from_original(repo, root, admin, branch)


def add_worktree(repo: Repository, branch: str, *, start: str | None = None) -> Repository:
    """Return the worktree of `branch`, made from `start` (default: HEAD)."""
    if existing := find_worktree(repo, branch):
        return existing
    if not (head := start or repo.head()):
        raise GitError(f"{repo.root} has no commit for a worktree to start from", "make a first commit")
    if (tip := _tip(repo, branch)) and not is_ancestor(repo, tip, head):
        raise GitError(f"the branch {branch} already exists, with commits of its own", "merge or delete that branch")
    path = worktree_path(repo, branch)
    with file_errors(f"cannot make the worktree {path}"):
        _delete_worktree(repo, branch)
        if path.exists() and any(path.iterdir()):
            raise GitError(f"the folder {path} already exists, and is not a worktree of {repo.root}", "move it away")
        worktree = _add(repo, path, head, "--no-track", "-B", branch)
        try:
            write_label(repo, worktree.git_dir, path, branch)
            fill_submodules(repo, worktree)
        except (GitError, OSError):
            _delete(repo, branch)
            raise
        (worktree.git_dir / "locked").unlink()
    return worktree


def add_detached(repo: Repository, path: Path, commit: str) -> Repository:
    """Check out `commit` in a new worktree that is marked as holding nobody's work."""
    return _add(repo, path, commit, "--detach")


def _add(repo: Repository, path: Path, commit: str, *options: str) -> Repository:
    absent = left_out(repo, commit)
    filter_state = state_for_worktrees(repo)
    reuses = not (absent or filter_state) and keeps_spares(repo)
    if absent or filter_state or reuses:
        options += ("--no-checkout",)
    keep_out_of_status(repo, path)
    with _one_at_a_time(repo):
        lock = ("--lock", "--reason", _UNFINISHED)
        command = (*NOT_SPARSE, "worktree", "add", "--quiet", *lock, *options, "--", str(path), commit)
        was_there = (path / ".git").exists()
        result = repo.run(*command)
    # Git removes what it could not check out. If the worktree stays, only its post-checkout hook failed.
    if result.returncode and (was_there or not (path / ".git").exists()):
        raise failure(repo, command, result.stderr or result.stdout)
    worktree = replace(repo, root=path, git_dir=own_worktrees(repo.common_dir)[path])
    drop_sparse_settings(worktree)
    try:
        link_state(worktree, filter_state)
        if absent:
            check_out_without(worktree, absent)
        elif reuses:
            fill_from_spare(worktree)
        elif filter_state:
            worktree.git("reset", "--quiet", "--hard", "--no-recurse-submodules")
        if (reuses or filter_state) and not absent:
            # This changes nothing, and fires the post-checkout hook.
            worktree.run("checkout", "--quiet", "--no-recurse-submodules")
    except GitError:
        delete_checkout(repo, path)
        raise
    return worktree


def keep_submodule_commits(repo: Repository, branch: str) -> None:
    """Copy the commits in a worktree's submodules to those of `repo`, so that merging `branch` by hand loses none."""
    copy_submodule_commits(find_worktree(repo, branch), repo, f"refs/kept/{branch}")


def is_merged(repo: Repository, commit: str, into: str = "HEAD") -> bool:
    """Tell whether merging `commit` would change nothing: it was merged, squashed, or applied by this package."""
    if is_ancestor(repo, commit, into) or was_applied(repo, commit, into):
        return True
    merged = repo.line("merge-tree", "--write-tree", "--no-messages", into, commit)
    # Git before 2.38 cannot merge without a checkout, which leaves the case of equal trees.
    return tree_of(repo, into) in (merged, tree_of(repo, commit))


def remove_worktree(repo: Repository, branch: str, *, into: str = "HEAD") -> None:
    """Remove a worktree and its branch, but only if the commit `into` has all of its work."""
    tip, worktree = _tip(repo, branch), find_worktree(repo, branch)
    for commit in {tip, worktree.head() if worktree else None}:
        if commit and not is_merged(repo, commit, into):
            holder = repo.root if into == "HEAD" else into
            raise GitError(f"{branch} has commits that {holder} lacks", "merge them, or discard the worktree")
    if worktree:
        _refuse_loss(worktree, repo)
    keep_submodule_commits(repo, branch)
    if _tip(repo, branch) != tip:
        raise GitError(f"{branch} has just been given another commit", "merge it, or discard the worktree")
    _delete(repo, branch)


def save_patch(worktree: Repository, patch: Path) -> bool:
    """Save what is not committed as `patch`; tell whether there is anything."""
    return _write_patch(patch, patch_since(worktree, str(worktree.head())))


def _write_patch(patch: Path, changes: bytes) -> bool:
    if changes:
        with file_errors(f"cannot save the patch {patch}"):
            patch.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(patch, changes)
    return bool(changes)


def discard_worktree(repo: Repository, branch: str, patch: str | Path, *, base: str | None = None) -> bool:
    """Save all that a worktree changed as `patch`, then remove it and its branch; tell whether there is a patch.

    Ignored files and nested repositories, which a patch cannot hold, go to a folder of its name that ends in `.files`.
    `base` is the commit from which the worktree was made, if that is not one of HEAD's.
    """
    patch = Path(patch)
    worktree = find_worktree(repo, branch)
    tip = _tip(repo, branch)
    changes = b""
    if tip and (worktree or not patch.exists()):
        base = repo.git("merge-base", base or "HEAD", tip).decode().strip()
        changes = patch_since(worktree, base) if worktree else repo.git("diff-tree", "--binary", base, tip, "--")
    _write_patch(patch, changes)
    if worktree:
        save_files(worktree, written_unseen(worktree, repo), patch.with_suffix(".files"))
    _delete(repo, branch)
    return patch.exists()


def _refuse_loss(worktree: Repository, repo: Repository) -> None:
    if dirty := status(worktree).dirty:
        raise GitError(
            f"the worktree {worktree.root} has uncommitted files: {name_some(dirty)}",
            "commit or delete them, or discard the worktree",
        )
    for prefix, child in deepest_first(worktree):
        if prefix and not nested(repo, prefix) and child.git("rev-list", "-1", "HEAD", "--not", "--remotes"):
            raise GitError(
                f"the submodule {child.root} has commits that exist nowhere else",
                f"push them, or initialise {prefix[:-1]} in {repo.root} and fetch them there",
            )


@contextmanager
def _one_at_a_time(repo: Repository) -> Iterator[None]:
    """Git's worktree and branch commands can fail on meeting a worktree that another run has half made or removed."""
    with _THREADS, ExitStack() as stack:
        # Some network file systems cannot lock a folder. There, only our own threads take turns.
        with suppress(OSError):
            stack.enter_context(in_use(repo.common_dir / "refs"))
        yield


def _tip(repo: Repository, branch: str) -> str | None:
    return repo.commit_id(f"refs/heads/{branch}")


def _listed_for(repo: Repository, branch: str) -> tuple[Path, Path] | None:
    """Return the root and the git directory of our worktree for `branch`. One that the user made is never ours."""
    renamed = None
    for root, admin in listed_worktrees(repo.common_dir).items():
        if label := read_label(admin):
            if label.branch == branch:
                return root, admin
            if _is_on(admin, branch) and not _tip(repo, label.branch):
                renamed = root, admin
        # One that a kill left half made has no label, and neither has one that an earlier release made.
        elif root.name.endswith(name_ending(branch)) and (is_unfinished(admin) or branch.startswith("bus-dev/")):
            return root, admin
    return renamed


def _is_on(admin: Path, branch: str) -> bool:
    with suppress(FileNotFoundError):
        return (admin / "HEAD").read_text(errors="replace").strip() == f"ref: refs/heads/{branch}"
    return False


def is_unfinished(admin: Path) -> bool:
    """Tell whether the worktree with this git directory holds nobody's work."""
    with suppress(FileNotFoundError):
        return (admin / "locked").read_bytes().strip() == _UNFINISHED.encode()
    return False


def _delete(repo: Repository, branch: str) -> None:
    with file_errors(f"cannot remove the worktree of {branch}"):
        _delete_worktree(repo, branch)
        if tip := _tip(repo, branch):
            with _one_at_a_time(repo):
                repo.git("branch", "--delete", "--force", "--", branch)
            receipt(repo, tip).unlink(missing_ok=True)


def _delete_worktree(repo: Repository, branch: str) -> None:
    if listed := _listed_for(repo, branch):
        delete_checkout(repo, listed[0])


def delete_checkout(repo: Repository, path: Path) -> None:
    """Remove a linked worktree. `git worktree remove` refuses submodules, and cannot finish what a kill interrupted."""
    if not (admin := listed_worktrees(repo.common_dir).get(path)):
        return
    # If the folder is another repository's, only our listing of it goes.
    if belongs_to(path, admin):
        _delete_files(repo, path, admin)
    with _one_at_a_time(repo):
        remove_folder(admin, with_files=True)
        with suppress(OSError):
            admin.parent.rmdir()


def _delete_files(repo: Repository, path: Path, admin: Path) -> None:
    if (admin / "locked").exists() and not is_unfinished(admin):
        raise GitError(f"the worktree {path} is locked", "unlock it with `git worktree unlock`")
    write_atomically(admin / "locked", _UNFINISHED.encode())
    keep_as_spare(repo, path, admin)
    if path.exists():
        remove_folder(path, with_files=True)
