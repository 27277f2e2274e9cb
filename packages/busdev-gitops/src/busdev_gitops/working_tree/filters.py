"""Clean and smudge filters: their commands, and the state that they keep in the Git folder."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from busdev_gitops.hooks.sources import expand_home
from busdev_gitops.places import listed_worktrees
from busdev_gitops.repository import Repository, split_paths

_LFS = "lfs"
_KEYS = r"^(filter\..+\.(clean|smudge|process)|diff\..+\.textconv|lfs\.storage)$"
# The entries of a Git folder that are Git's or bus-dev's. No filter says which are its own.
_NOT_STATE = re.compile(
    r"[A-Z_]+|.*\.lock|bus-?dev.*|.*\.refused-\w+|@.*|(config|gc|index|next-index|packed-refs|sharedindex)([.-].*)?"
    r"|branches|common|commondir|description|fsmonitor--daemon.*|gitdir|hooks|info|locked|logs|lost-found|modules"
    r"|objects|rebase-apply|rebase-merge|refs|reftable|remotes|rr-cache|sequencer|shallow|svn|worktrees"
)


class Filters(NamedTuple):
    """The command lines of a repository's filters and textconv drivers, and where they may keep state."""

    commands: list[str]
    state: list[Path]


def find_filters(repo: Repository) -> Filters:
    """Git LFS has one known folder. With any other filter, every entry that is not Git's or ours counts."""
    settings = _settings(repo)
    storage = repo.common_dir / expand_home(settings.pop("lfs.storage", "") or _LFS, repo.env)
    state = [Path(os.path.normpath(storage))] if storage.is_dir() else []
    if _has_other_filter(settings):
        for git_dir in dict.fromkeys([repo.common_dir, repo.git_dir]):
            state += _foreign_entries(repo, git_dir)
    return Filters(list(filter(None, settings.values())), list(dict.fromkeys(state)))


def state_for_worktrees(repo: Repository) -> list[Path]:
    """Return the state that a worktree needs links to: git-crypt, for one, looks in the worktree's own Git folder."""
    entries = _foreign_entries(repo, repo.common_dir)
    return entries if entries and _has_other_filter(_settings(repo)) else []


def link_state(worktree: Repository, state: list[Path]) -> None:
    """The links are relative, so that they survive a move of the repository."""
    for path in state:
        (worktree.git_dir / path.name).symlink_to(os.path.relpath(path, worktree.git_dir))


def refilter_staged(repo: Repository) -> None:
    """Run the clean filters on the staged files, so that each filter has the state that the index refers to."""
    from busdev_gitops.working_tree.conversions import filters

    options = ("--cached", "--name-only", "--no-renames", "--ignore-submodules", "-z")
    staged = split_paths(repo.git("diff", *options, check=False))
    for name in filters(repo, set(staged)):
        path = repo.root / name
        if path.is_file() and path.resolve() == path:
            repo.git("hash-object", "--", name)


def _settings(repo: Repository) -> dict[str, str]:
    return dict(repo.settings().like(_KEYS))


def _has_other_filter(settings: dict[str, str]) -> bool:
    return any(key.startswith("filter.") and not key.startswith(f"filter.{_LFS}.") for key in settings)


def _foreign_entries(repo: Repository, git_dir: Path) -> list[Path]:
    entries = [path for path in git_dir.iterdir() if path.name != _LFS and not _NOT_STATE.fullmatch(path.name)]
    # A bare repository often has its checkouts inside.
    checkouts = listed_worktrees(repo.common_dir) if entries else ()
    return sorted(
        path
        for path in entries
        if not path.is_symlink() and (path.is_dir() or path.is_file())
        if not any(root.is_relative_to(path) for root in checkouts)
    )
