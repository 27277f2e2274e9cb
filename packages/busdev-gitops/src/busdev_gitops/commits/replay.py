"""Making new commits from old ones on another base. Only objects are written, so a conflict leaves no trace."""

import os
from collections.abc import Iterable
from pathlib import Path

from busdev_gitops.commits.merging import merge_by_index
from busdev_gitops.disk.store import write_atomically
from busdev_gitops.errors import ConflictError, name_some
from busdev_gitops.index import GITLINK, private_index
from busdev_gitops.nesting import nested
from busdev_gitops.repository import Repository, failure, is_ancestor, split_paths, with_variables


def replay(repo: Repository, tip: str, onto: str, *, after: str | None = None) -> str:
    """Return `onto` with the commits of `tip` that it lacks (and that come `after`) added on top."""
    if can_fast_forward(repo, onto, tip, after):
        return tip
    known = [f"^{commit}" for commit in (onto, after) if commit]
    commits = repo.git("rev-list", "--first-parent", tip, *known, "--").decode().split()
    done = next((n for n, commit in enumerate(commits) if was_applied(repo, commit, onto)), len(commits))
    return copy_commits(repo, reversed(commits[:done]), onto)


def copy_commits(repo: Repository, commits: Iterable[str], onto: str) -> str:
    """Return `onto` with a copy of each commit that changes anything there."""
    for commit in commits:
        tree = picked_tree(repo, commit, onto)
        if tree != tree_of(repo, onto):
            onto = recommit(repo, commit, tree, onto)
    return onto


def tree_of(repo: Repository, commit: str) -> str | None:
    """Return the id of a commit's tree."""
    return repo.line("rev-parse", f"{commit}^{{tree}}")


def can_fast_forward(repo: Repository, head: str, tip: str, base: str | None) -> bool:
    """Tell whether `tip` descends from `head`, unless `head` was moved back from `base`: that would be undone."""
    return is_ancestor(repo, head, tip) and (base is None or head == base or not is_ancestor(repo, head, base))


def receipt(repo: Repository, commit: str) -> Path:
    """Return the file that names the commits made from `commit`. Patch ids would not do: they change with context."""
    return repo.common_dir / "bus-dev-applied-v1" / commit


def note_applied(repo: Repository, commit: str, result: str) -> None:
    """Record that `result` holds the changes up to `commit`."""
    path = receipt(repo, commit)
    path.parent.mkdir(exist_ok=True)
    write_atomically(path, " ".join([*_results(path), result]).encode())


def was_applied(repo: Repository, commit: str, onto: str) -> bool:
    """Tell whether `onto` descends from what was made from `commit`."""
    return any(is_ancestor(repo, result, onto) for result in _results(receipt(repo, commit)))


def _results(path: Path) -> list[str]:
    return path.read_text().split() if path.exists() else []


def picked_tree(repo: Repository, commit: str, onto: str) -> str:
    """Return the tree of `onto` with the changes of `commit`."""
    # A stand-in for `onto` beside the commit makes the commit's parent the base of the merge.
    ours = repo.git("commit-tree", "--no-gpg-sign", "-m", "base", "-p", f"{commit}^", f"{onto}^{{tree}}")
    args = ("merge-tree", "--write-tree", "--no-messages", "-z", ours.decode().strip(), commit)
    result = repo.run(*args)
    if result.returncode == 129:  # Git before 2.38 does not know these options.
        tree, entries = merge_by_index(repo, f"{commit}^", onto, commit)
    elif result.stdout:
        tree, *entries = split_paths(result.stdout)
    else:
        raise failure(repo, args, result.stderr)
    if not entries and result.returncode != 1:
        return tree
    conflicts: dict[str, list[list[str]]] = {}
    for details, _, path in (entry.partition("\t") for entry in entries):
        conflicts.setdefault(path, []).append(details.split(" "))
    inner = {path: nested(repo, path) for path, stages in conflicts.items() if [s[0] for s in stages] == [GITLINK] * 3}
    if not conflicts or not all(map(inner.get, conflicts)):
        raise ConflictError(
            f"commit {commit[:12]} conflicts in {name_some(list(conflicts)) or 'a renamed folder'} of {repo.root}",
            "nothing was changed; merge its branch yourself, or discard it",
            paths=list(conflicts),
        )
    # Both sides moved a submodule, so its commits are applied in the same way.
    with private_index(repo, copy=False) as (view, _):
        view.git("read-tree", tree)
        for path, child in inner.items():
            assert child
            base, mine, theirs = (stage[1] for stage in conflicts[path])
            merged = replay(child, theirs, mine, after=base)
            view.git("update-index", "--add", "--cacheinfo", f"{GITLINK},{merged},{path}")
        return view.git("write-tree", "--missing-ok").decode().strip()


def signing_options(repo: Repository) -> list[str]:
    """Return what `git commit-tree` needs to sign as `git commit` would."""
    return ["--gpg-sign"] if repo.settings().is_on("commit.gpgsign") else []


def recommit(repo: Repository, commit: str, tree: str, parent: str) -> str:
    """Return a commit of `tree` after `parent`, with the author and the message of `commit`."""
    fields = "--format=format:%an%x00%ae%x00%aI%x00%cI%x00%B"
    *author, message = repo.git("log", "-1", "--no-show-signature", fields, commit, "--").split(b"\0", 4)
    name, email, date, committed = map(os.fsdecode, author)
    as_author = with_variables(repo, GIT_AUTHOR_NAME=name, GIT_AUTHOR_EMAIL=email, GIT_AUTHOR_DATE=date)
    # With the old time, a repeat after a kill makes the commit that a submodule has already moved to.
    as_author = with_variables(as_author, GIT_COMMITTER_DATE=committed)
    return as_author.git("commit-tree", *signing_options(repo), "-p", parent, tree, stdin=message).decode().strip()
