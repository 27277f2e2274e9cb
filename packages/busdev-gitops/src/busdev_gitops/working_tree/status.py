"""What differs between the working tree, the index and HEAD; and staging it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from busdev_gitops.errors import GitError, name_some
from busdev_gitops.index import read_gitlinks, update_entries
from busdev_gitops.nesting import nested
from busdev_gitops.repository import Repository, join_paths, literal, relative_path, split_paths
from busdev_gitops.working_tree.listings import listing

_LOCK = ".bus-dev.lock"


class Tracked(NamedTuple):
    """A tracked path that differs: the two letters of `git status`, its submodule field, and its two blobs."""

    staged: str
    unstaged: str
    submodule: str
    blob: str
    committed: str


@dataclass
class Report:
    """The parsed output of `git status`. A path that ends in a slash is a folder that git did not enter."""

    head: str | None = None
    branch: str | None = None
    tracked: dict[str, Tracked] = field(default_factory=dict)
    conflicted: list[str] = field(default_factory=list)
    untracked: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Status:
    """Paths that are not as committed. `unstaged` has only those that `git add` would change."""

    staged: tuple[str, ...]
    unstaged: tuple[str, ...]
    untracked: tuple[str, ...]
    conflicted: tuple[str, ...]
    dirty_submodules: tuple[str, ...] = ()

    @property
    def dirty(self) -> tuple[str, ...]:
        """All of them, sorted."""
        return tuple(sorted({*self.staged, *self.unstaged, *self.untracked, *self.conflicted, *self.dirty_submodules}))


def report(repo: Repository, scope: str, *options: str) -> Report:
    """Run `git status` so that no setting of the user's changes what it says."""
    fixed = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all")
    result = Report()
    for line in split_paths(listing(repo, "status", *fixed, *options, *(["--", literal(scope)] if scope else []))):
        kind, rest = line[0], line[2:]
        if kind == "1":
            letters, submodule, *_, committed, blob, path = rest.split(" ", 7)
            result.tracked[path] = Tracked(letters[0], letters[1], submodule, blob, committed)
        elif kind == "u":
            result.conflicted.append(rest.split(" ", 9)[9])
        elif kind in "!?" and not rest.rpartition("/")[2].startswith(_LOCK):
            (result.ignored if kind == "!" else result.untracked).append(rest)
        elif line.startswith("# branch.oid ") and not line.endswith("(initial)"):
            result.head = line.split(" ")[2]
        elif line.startswith("# branch.head ") and not line.endswith("(detached)"):
            result.branch = line.split(" ")[2]
    return result


def stageable(repo: Repository, scope: str) -> Report:
    """Report without looking at the files in submodules, which `git add` does not take."""
    # With no submodules the two say the same, and the answer for `status` may be cached.
    return report(repo, scope, f"--ignore-submodules={'dirty' if read_gitlinks(repo) else 'none'}")


def status(repo: Repository, scope: str | Path = "") -> Status:
    """Return what is staged, unstaged, untracked and in conflict under `scope`."""
    scope = relative_path(repo, scope)
    found = report(repo, scope, "--ignore-submodules=none")
    changed = found.tracked.items()
    return Status(
        staged=tuple(path for path, item in changed if item.staged != "."),
        unstaged=tuple(path for path, item in changed if item.unstaged != "." and not _only_content(item)),
        untracked=tuple(found.untracked),
        conflicted=tuple(found.conflicted),
        dirty_submodules=tuple(path for path, item in changed if item.submodule[2:] != ".."),
    )


def _only_content(item: Tracked) -> bool:
    return item.unstaged == "M" and item.submodule.startswith("S.")


def refuse_conflicts(repo: Repository) -> None:
    """Raise if a merge has left files unresolved."""
    entries = split_paths(repo.git("ls-files", "--unmerged", "-z"))
    if paths := sorted({entry.partition("\t")[2] for entry in entries}):
        raise GitError(
            f"{repo.root} has unresolved conflicts in {name_some(paths)}",
            "resolve them and `git add` each file, or abort the merge",
        )


def stage(repo: Repository, scope: str | Path = "", *, leave: Iterable[str] = ()) -> list[str]:
    """Stage everything under `scope` but the paths in `leave`, nothing inside submodules, and return warnings."""
    scope = relative_path(repo, scope)
    refuse_conflicts(repo)
    pathspecs = [literal(scope), f":(exclude,glob)**/{_LOCK}*", *(f":(exclude,literal){path}" for path in leave)]
    warnings = []
    for folder in report(repo, scope, "--ignore-submodules=all").untracked:
        if not folder.endswith("/"):
            continue
        child = nested(repo, folder)
        if child and child.git_dir != child.common_dir:
            pathspecs.append(f":(exclude,literal){folder[:-1]}")
            warnings.append(f"{folder} is a linked worktree and was not staged")
        elif child and child.head():
            warnings.append(f"{folder} is a repository but not a submodule: its commit id is staged, not its files")
        else:
            pathspecs.append(f":(exclude,literal){folder[:-1]}")
            warnings.append(f"{folder} is a repository with no commits and was not staged")
    repo.git("add", "--all", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul", stdin=join_paths(pathspecs))
    if (repo.root / ".gitmodules").is_file():
        # Newer versions of `git add` pass over a submodule that has `ignore = all`.
        left = report(repo, scope, "--ignore-submodules=dirty").tracked.items()
        update_entries(repo, [path for path, item in left if item.submodule.startswith("SC")])
    return warnings
