"""Moving a branch wherever it is checked out, or nowhere, and the commit to move it to."""

from busdev_gitops.commits.replay import can_fast_forward, note_applied, replay
from busdev_gitops.errors import BranchMovedError, GitError
from busdev_gitops.landing.applying import HandedOver, fast_forward_to
from busdev_gitops.nesting import children, gitlink_in
from busdev_gitops.repository import Repository, file_errors, is_ancestor
from busdev_gitops.working_tree.fingerprints import require_commit
from busdev_gitops.worktrees.linked import checkouts, find_worktree
from busdev_gitops.worktrees.setup import copy_submodule_commits, fetch_commit

# Where git notes the branch of a checkout whose HEAD is detached for a while.
_BUSY = {"rebase-merge/head-name": "rebase", "rebase-apply/head-name": "rebase", "BISECT_START": "bisect"}


def checkout_of(repo: Repository, branch: str) -> Repository | None:
    """Return the checkout that is on `branch`, if any. Raise if one is in the middle of rebasing or bisecting it."""
    if repo.branch() == branch:
        return repo
    for checkout, its_branch in checkouts(repo):
        if checkout != repo and its_branch == branch:
            return checkout
        for name, what in _BUSY.items():
            note = checkout.git_dir / name
            if note.is_file() and note.read_text(errors="replace").strip().removeprefix("refs/heads/") == branch:
                raise GitError(f"a {what} of {branch} is under way in {checkout.root}", f"finish or abort the {what}")
    return None


def commit_to_land(repo: Repository, branch: str, onto: str, *, base: str | None = None, copies: bool = True) -> str:
    """Return the commit `onto` with the work of `branch` since `base`: its own tip, or copies if `onto` has moved.

    No branch changes. A conflict raises `ConflictError`, and a move where no `copies` are wanted `BranchMovedError`.
    """
    tip, head = require_commit(repo, f"refs/heads/{branch}"), require_commit(repo, onto)
    copy_submodule_commits(find_worktree(repo, branch), repo)
    if can_fast_forward(repo, head, tip, base):
        return tip
    if is_ancestor(repo, tip, head):
        return head
    if not copies:
        message = f"{onto.removeprefix('refs/heads/')} has moved since {branch} left it, so it cannot be fast-forwarded"
        raise BranchMovedError(message, f"merge it yourself with `git merge {branch}`")
    with file_errors(f"cannot apply {branch} in {repo.root}"):
        result = replay(repo, tip, head, after=base)
        # A note whose result no branch holds counts for nothing.
        note_applied(repo, tip, result)
    return result


def apply_commits(repo: Repository, branch: str, *, base: str | None = None) -> list[str]:
    """Add the commits of `branch` since `base` to the checkout `repo`, anew if that has moved; return warnings."""
    result = commit_to_land(repo, branch, "HEAD", base=base)
    return fast_forward_to(repo, result) if result != repo.head() else []


def move_branch(
    repo: Repository, branch: str | None, old: str, new: str, handed: HandedOver | None = None
) -> list[str]:
    """Move `branch` (None: the detached HEAD of `repo`) forward from `old` to `new`, and return warnings.

    Where it is checked out, the files follow. If it is at neither commit, `BranchMovedError` is raised.
    """
    ref = f"refs/heads/{branch}" if branch else "HEAD"
    moved = BranchMovedError(f"{branch or 'HEAD'} has moved, so it cannot be fast-forwarded", "try again")
    if require_commit(repo, ref) not in (old, new) or not is_ancestor(repo, old, new):
        raise moved
    if checkout := checkout_of(repo, branch) if branch else repo:
        if checkout != repo:
            _share_submodule_commits(repo, checkout, new)
        return fast_forward_to(checkout, new, handed)
    _keep_submodule_commits(repo, new, f"refs/kept/{branch}")
    if require_commit(repo, ref) != new:
        result = repo.run("update-ref", "-m", "bus-dev: fast-forward", ref, new, old)
        if result.returncode and require_commit(repo, ref) != old:
            raise moved
        if result.returncode:
            raise GitError(f"cannot move {branch}: {result.stderr.decode(errors='replace').strip()}")
    return []


def _share_submodule_commits(source: Repository, target: Repository, commit: str) -> None:
    """Each checkout has submodules of its own, with their own objects."""
    theirs = children(target)
    for path, child in children(source).items():
        if (twin := theirs.get(path)) and (pinned := gitlink_in(source, commit, path)) and child.commit_id(pinned):
            fetch_commit(twin, child, pinned)
            _share_submodule_commits(child, twin, pinned)


def _keep_submodule_commits(repo: Repository, commit: str, ref: str) -> None:
    """No checkout follows the branch, so nothing else would save its submodules' commits from `git gc`."""
    for path, child in children(repo).items():
        if (pinned := gitlink_in(repo, commit, path)) and child.commit_id(pinned):
            if not is_ancestor(child, pinned, "HEAD"):
                child.git("update-ref", ref, pinned)
            _keep_submodule_commits(child, pinned, ref)
