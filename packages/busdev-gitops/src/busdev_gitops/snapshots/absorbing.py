"""Taking back what an agent did to HEAD in a worktree that nobody else works in. The files stay as they are."""

import shlex
from collections.abc import Iterator

from busdev_gitops.repository import Repository, is_ancestor, split_paths
from busdev_gitops.snapshots.contracts import Remark
from busdev_gitops.snapshots.difference import Difference
from busdev_gitops.snapshots.layer import Layer
from busdev_gitops.snapshots.restoring import restore_index
from busdev_gitops.snapshots.snapshot import Snapshot, repository_of

_BRANCHES = "refs/heads/"
_SWITCH = "checkout: moving from "
_REASON = "bus-dev: back to where the step began"


def absorb_moves(before: Snapshot, after: Snapshot, difference: Difference) -> tuple[bool, list[Remark]]:
    """Put HEAD and the index back, and delete the branches that the agent made. Tell whether anything changed.

    A branch that was there before stays where the agent left it, and a remark names it if it was moved.
    """
    changed = False
    remarks: list[Remark] = []
    for prefix, old in before.layers.items():
        new = after.layers.get(prefix)
        if new is None or old.head is None or (old.head, old.branch, old.refs) == (new.head, new.branch, new.refs):
            continue
        repo = repository_of(after, prefix)
        branches = _agents_branches(repo, before.taken, old, new)
        if (old.head, old.branch) != (new.head, new.branch):
            _return_head(repo, old.branch, old.head)
            changed = True
        for name in branches:
            remarks += _settle_branch(repo, name, old, new)
            changed = True
    if difference.moves:
        restore_index(before, difference.staged)
    return changed, remarks


def _agents_branches(repo: Repository, began: int, old: Layer, new: Layer) -> list[str]:
    """Return the changed branches that this worktree was on, and the new ones that hold a commit made in it.

    Any other may be the user's, or another run's.
    """
    visited = {new.branch}
    made = set()
    for commit, action in _head_log(repo, began):
        if action.startswith(_SWITCH):
            visited.add(action.rpartition(" ")[2])
        elif action.startswith("commit") and commit != old.head:
            made.add(commit)
    found = []
    for ref, tip in sorted(new.refs.items() - old.refs.items()):
        name = ref.removeprefix(_BRANCHES)
        is_agents = name in visited or (tip in made and ref not in old.refs)
        if ref.startswith(_BRANCHES) and name != old.branch and is_agents:
            found.append(name)
    return found


def _head_log(repo: Repository, began: int) -> Iterator[tuple[str, str]]:
    """Yield the commit and the action of each move of this worktree's HEAD since `began`, in nanoseconds."""
    options = ("--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%gd %H %gs", "-z")
    for entry in split_paths(repo.git("log", *options, "HEAD", "--", check=False)):
        selector, commit, action = entry.split(" ", 2)
        seconds = int(selector.rpartition("{")[2].removesuffix("}"))
        if seconds >= began // 10**9:
            yield commit, action


def _return_head(repo: Repository, branch: str | None, commit: str) -> None:
    if any((repo.git_dir / folder).exists() for folder in ("rebase-merge", "rebase-apply")):
        repo.git("rebase", "--quit", check=False)
    if branch is None:
        repo.git("update-ref", "-m", _REASON, "--no-deref", "HEAD", commit)
        return
    repo.git("update-ref", "-m", _REASON, f"{_BRANCHES}{branch}", commit)
    repo.git("symbolic-ref", "-m", _REASON, "HEAD", f"{_BRANCHES}{branch}")


def _settle_branch(repo: Repository, name: str, old: Layer, new: Layer) -> Iterator[Remark]:
    git = ["git", "-C", str(repo.main_root), "branch"]
    tip = new.refs[f"{_BRANCHES}{name}"]
    if was := old.refs.get(f"{_BRANCHES}{name}"):
        # One that lost commits is among the difference's `lost_refs`.
        if is_ancestor(repo, was, tip):
            back = shlex.join([*git, "--force", name, was])
            yield Remark(f"added commits to your branch {name}", f"`{back}` takes them off")
        return
    # Git refuses if somebody has checked the branch out elsewhere.
    if repo.run("branch", "--delete", "--force", "--", name).returncode:
        yield Remark(f"made the branch {name}, which could not be deleted")
    elif not (new.head and is_ancestor(repo, tip, new.head)):
        text = f"made the branch {name}, which was deleted; its commits are not part of the change"
        yield Remark(text, f"`{shlex.join([*git, name, tip])}` brings it back")
