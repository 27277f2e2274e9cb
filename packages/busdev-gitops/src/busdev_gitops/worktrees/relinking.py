"""Giving a repository its linked worktrees back after it was moved, and worktrees of its own after it was copied."""

import os
from pathlib import Path

from busdev_gitops.config_file import core_settings
from busdev_gitops.disk.placement import keep_out_of_status, read_label, worktree_path, write_label
from busdev_gitops.disk.store import write_atomically
from busdev_gitops.errors import GitError
from busdev_gitops.places import belongs_to, git_dir_of, listed_root
from busdev_gitops.repository import Repository
from busdev_gitops.worktrees.record import follow_move


def is_in_place(root: Path, admin: Path) -> bool:
    """Tell whether a listed worktree is there, and is this repository's."""
    return os.path.lexists(root / ".git") and belongs_to(root, admin)


def stray_folder(repo: Repository, root: Path, admin: Path) -> Path | None:
    """Return the folder of a worktree that is listed at `root`, if a move has left it with no repository."""
    label = read_label(admin)
    # It may have been moved or copied together with the main checkout.
    along = repo.main_root / (label.place if label else f"../{root.name}")
    return next((folder for folder in (along.resolve(), root) if _is_stray(folder, admin)), None)


def copy_from_original(repo: Repository, root: Path, admin: Path, branch: str) -> None:
    """In a copy of a repository, replace the listing of the original's worktree at `root` with a copy of it."""
    import shutil

    from busdev_gitops.disk.copying import remove_path

    original = git_dir_of(root)
    if original is None or original.name != admin.name:
        return
    target = worktree_path(repo, branch)
    keep_out_of_status(repo, target)
    # A kill may have left the copy whole, but not linked.
    if not _is_stray(target, admin):
        if os.path.lexists(target):
            raise GitError(f"the folder {target} already exists, and is not a worktree of {repo.root}", "move it away")
        partial = target.with_name(f"{target.name}.partial-copy")
        remove_path(partial)
        shutil.copytree(root, partial, symlinks=True, ignore=_special_files)
        partial.rename(target)
    write_label(repo, admin, target, branch)
    relink(repo, root, admin, target)


def relink(repo: Repository, old_root: Path, admin: Path, root: Path) -> None:
    """Tie the stray folder `root` to `admin`. `git worktree repair` would also take the original's worktrees."""
    from busdev_gitops.disk.copying import Moves

    old_admin = git_dir_of(root) or admin
    moves = Moves({old_admin.parent.parent: repo.common_dir, old_root: root})
    for config in admin.glob("modules/**/config"):
        if not (config.is_file() and config.with_name("HEAD").is_file()):
            continue
        moves.rewrite(config)
        submodule = (config.parent / core_settings(config).get("worktree", "")).resolve()
        if submodule.is_relative_to(root) and (submodule / ".git").is_file():
            write_atomically(submodule / ".git", os.fsencode(f"gitdir: {config.parent}\n"))
    follow_move(Repository(root, admin, repo.common_dir, repo.env, "off"), has_moved=root != old_root)
    write_atomically(admin / "gitdir", os.fsencode(f"{root / '.git'}\n"))
    # Last, as until then the folder is still found as a stray.
    write_atomically(root / ".git", os.fsencode(f"gitdir: {admin}\n"))


def _is_stray(folder: Path, admin: Path) -> bool:
    """Whether the folder names a git directory like `admin`, which is gone or has another folder."""
    named = git_dir_of(folder)
    if named is None or named.parts[-2:] != admin.parts[-2:]:
        return False
    return listed_root(named) != folder


def _special_files(folder: str, names: list[str]) -> list[str]:
    """Sockets and pipes, which cannot be copied."""
    paths = (Path(folder, name) for name in names)
    return [path.name for path in paths if not (path.is_symlink() or path.is_file() or path.is_dir())]
