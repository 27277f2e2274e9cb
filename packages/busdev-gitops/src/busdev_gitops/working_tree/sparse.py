"""A user's checkout may be sparse. Ours are whole, but for what a partial clone could only get from its remote."""

import os
from collections.abc import Collection

from busdev_gitops.errors import GitError, name_some
from busdev_gitops.index import Listing
from busdev_gitops.pathspecs import folders_of
from busdev_gitops.repository import Repository, join_paths, split_paths

# Without this, Git gives a new worktree the patterns of the one that it is made from.
NOT_SPARSE = ("-c", "core.sparseCheckout=false")


def outside_cone(repo: Repository, scope: str) -> list[str]:
    """Return the tracked files at or under `scope` that a sparse checkout keeps off the disk."""
    if not (repo.git_dir / "info" / "sparse-checkout").exists():
        return []
    return _off_disk(repo, Listing.read(repo, scope))


def read_outside_cone(repo: Repository, path: str) -> bytes:
    """Return the content of a file that `outside_cone` names."""
    result = repo.run("cat-file", "blob", f":0:{path}")
    if result.returncode:
        raise _not_fetched([path])
    return result.stdout


def left_out(home: Repository, commit: str) -> list[str]:
    """Return the files of `commit` that a checkout made from `home` lacks. Only a partial clone has any.

    Such a checkout has the files of `home`, those that differ from its HEAD, and `.bus`.
    """
    if not any((home.common_dir / "objects" / "pack").glob("*.promisor")):
        return []
    listed = home.git("rev-list", "--objects", "--no-walk", "--missing=print", commit, "--")
    missing = {line[1:].decode() for line in listed.splitlines() if line.startswith(b"?")}
    if not missing:
        return []
    outside = set(_off_disk(home, Listing.read(home)))
    changed = set(split_paths(home.git("diff-tree", "-r", "-z", "--name-only", "HEAD", commit, "--")))
    blobs = _blobs(home, commit)
    unfetched = {path for path, blob in blobs.items() if blob in missing}
    if rules := sorted(filter(_is_rule, unfetched)):
        raise _not_fetched(rules)
    # A file that HEAD lacks is taken to be inside the cone if its folder is.
    needed = [path for path in sorted(unfetched - outside) if not outside or (home.root / path).parent.exists()]
    if needed:
        hint = f"`git diff --stat HEAD {commit[:12]}` fetches them"
        raise GitError(f"this partial clone has not fetched {name_some(needed)} of commit {commit[:12]}", hint)
    unchanged = {path for path in outside - changed if not _is_rule(path)}
    return sorted(unchanged.intersection(blobs) | unfetched)


def left_out_briefly(home: Repository, commit: str) -> list[str]:
    """Return what `left_out` does, with a folder in place of its files where all of them are left out."""
    paths = left_out(home, commit)
    if not paths:
        return []
    present = {folder for path in _blobs(home, commit).keys() - paths for folder in folders_of(path)}
    return sorted({min({*folders_of(path), path} - present, key=len) for path in paths})


def drop_sparse_settings(worktree: Repository) -> None:
    """Turn off, for a new worktree alone, the settings that Git has copied from a sparse one."""
    own = worktree.git_dir / "config.worktree"
    if own.exists():
        for key in ("core.sparseCheckout", "core.sparseCheckoutCone", "index.sparse"):
            worktree.git("config", "--file", str(own), key, "false")


def check_out_without(worktree: Repository, absent: Collection[str]) -> None:
    """Fill a worktree that has no files yet. Git does not take those that stay absent for deleted."""
    worktree.git("update-index", "-z", "--index-info", stdin=worktree.git("ls-tree", "-r", "-z", "HEAD"))
    worktree.git("update-index", "--skip-worktree", "-z", "--stdin", stdin=join_paths(absent))
    wanted = (record.path for record in Listing.read(worktree) if record.flag != "S")
    worktree.git("checkout-index", "--index", "-z", "--stdin", stdin=join_paths(wanted))


def _off_disk(repo: Repository, index: Listing) -> list[str]:
    skipped = (record.path for record in index.unwatched() if record.flag in "Ss")
    return [path for path in skipped if not os.path.lexists(repo.root / path)]


def _blobs(repo: Repository, commit: str) -> dict[str, str]:
    entries = (line.partition("\t") for line in split_paths(repo.git("ls-tree", "-r", "-z", commit)))
    return {path: details.rpartition(" ")[2] for details, _, path in entries}


def _is_rule(path: str) -> bool:
    """The `.bus` of a module in a folder is inside the cone if the module is."""
    return path.startswith(".bus/")


def _not_fetched(paths: list[str]) -> GitError:
    hint = f"`git sparse-checkout add {paths[0].partition('.bus/')[0]}.bus` fetches the project's settings and checks"
    return GitError(f"this partial clone has not fetched {name_some(paths)}", hint)
