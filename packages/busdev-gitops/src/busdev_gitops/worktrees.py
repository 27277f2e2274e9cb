"""Worktrees beside the main checkout, each known by its branch. Every operation can be repeated after a kill."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from busdev_gitops.errors import GitError, name_some
from busdev_gitops.locating import locate
from busdev_gitops.nesting import deepest_first, nested
from busdev_gitops.replay import receipt, was_applied
from busdev_gitops.repository import Repository, file_errors, is_ancestor
from busdev_gitops.since import patch_since
from busdev_gitops.sparse import NOT_SPARSE, check_out_without, drop_sparse_settings, left_out
from busdev_gitops.store import write_atomically
from busdev_gitops.temporary import in_use
from busdev_gitops.unseen import save_files, written_unseen
from busdev_gitops.working import status
from busdev_gitops.worktree_setup import copy_submodule_commits, fill_submodules
from busdev_gitops.writing import remove_folder

# A worktree is locked with this reason while it is being made or removed: then it holds nobody's work.
_UNFINISHED = "bus-dev-unfinished"
_THREADS = threading.Lock()


def worktree_roots(repo: Repository) -> list[Path]:
    """Return the root of the main checkout and of every linked worktree that exists."""
    return [root for root in (repo.main_root, *_registered(repo)) if root.is_dir()]


def checkouts(repo: Repository) -> Iterator[tuple[Repository, str | None]]:
    """Yield each checkout with its branch, but not one that another run is making or removing."""
    unfinished = {root for root, admin in _registered(repo).items() if _is_unfinished(admin)}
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


def worktree_path(repo: Repository, branch: str) -> Path:
    """Return the folder, beside the main checkout, that the worktree of `branch` has or would get."""
    main = repo.main_root
    return main.with_name(f"{main.name}.{branch.replace('/', '-')}")


def find_worktree(repo: Repository, branch: str) -> Repository | None:
    """Return the worktree that `add_worktree` completed for `branch`, if it is still there."""
    path = worktree_path(repo, branch)
    admin = _registered(repo).get(path)
    return (
        locate(path, repo.env, repo.hooks) if admin and not _is_unfinished(admin) and (path / ".git").exists() else None
    )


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
        delete_checkout(repo, worktree_path(repo, branch))
        if path.exists() and any(path.iterdir()):
            raise GitError(f"the folder {path} already exists, and is not a worktree of {repo.root}", "move it away")
        worktree = _add(repo, path, head, "--no-track", "-B", branch)
        try:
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
    if absent:
        options += ("--no-checkout",)
    with _one_at_a_time(repo):
        lock = ("--lock", "--reason", _UNFINISHED)
        repo.git(*NOT_SPARSE, "worktree", "add", "--quiet", *lock, *options, "--", str(path), commit)
    worktree = Repository(path, _registered(repo)[path], repo.common_dir, repo.env, repo.hooks)
    drop_sparse_settings(worktree)
    if absent:
        check_out_without(worktree, absent)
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
    return repo.line("rev-parse", f"{into}^{{tree}}") in (merged, repo.line("rev-parse", f"{commit}^{{tree}}"))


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
    if changes:
        with file_errors(f"cannot save the patch {patch}"):
            patch.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(patch, changes)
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


def _registered(repo: Repository) -> dict[Path, Path]:
    """Map each linked worktree's root to its git directory, from the files that `git worktree list` reads."""
    found, admins = {}, []
    # Git removes this folder with the last worktree, perhaps for another run.
    with suppress(FileNotFoundError):
        admins = sorted((repo.common_dir / "worktrees").iterdir())
    for link in (admin / "gitdir" for admin in admins):
        with suppress(FileNotFoundError, NotADirectoryError):
            if target := os.fsdecode(link.read_bytes()).removesuffix("\n"):
                found[(link.parent / target).parent.resolve()] = link.parent
    return found


def _is_unfinished(admin: Path) -> bool:
    with suppress(FileNotFoundError):
        return (admin / "locked").read_bytes().strip() == _UNFINISHED.encode()
    return False


def _delete(repo: Repository, branch: str) -> None:
    with file_errors(f"cannot remove the worktree {worktree_path(repo, branch)}"):
        delete_checkout(repo, worktree_path(repo, branch))
        if tip := _tip(repo, branch):
            with _one_at_a_time(repo):
                repo.git("branch", "--delete", "--force", "--", branch)
            receipt(repo, tip).unlink(missing_ok=True)


def delete_checkout(repo: Repository, path: Path) -> None:
    """Remove a linked worktree. `git worktree remove` refuses submodules, and cannot finish what a kill interrupted."""
    if not (admin := _registered(repo).get(path)):
        return
    if (admin / "locked").exists() and not _is_unfinished(admin):
        raise GitError(f"the worktree {path} is locked", "unlock it with `git worktree unlock`")
    write_atomically(admin / "locked", _UNFINISHED.encode())
    if path.exists():
        remove_folder(path, with_files=True)
    with _one_at_a_time(repo):
        repo.git("worktree", "remove", "--force", "--force", "--", str(path))
