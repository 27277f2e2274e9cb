"""Names for a repository's folders that stay true when the repository is moved or copied."""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from busdev_gitops.config_file import core_settings

# Begins the name of a folder in a linked worktree. No such path exists, so a worktree that is gone leads nowhere.
LINKED = ".git/@worktrees/"


class Places:
    """Converts between paths and names, for the repository whose shared git directory is `common_dir`.

    A name is a path from the main checkout, or from a linked worktree that is named as in `.git/worktrees`.
    """

    def __init__(self, common_dir: Path) -> None:
        self.common_dir = common_dir

    @cached_property
    def main(self) -> Path | None:
        """The main checkout. A bare repository has none, and a separate git directory does not know its own."""
        if self.common_dir.name == ".git":
            return self.common_dir.parent
        checkout = core_settings(self.common_dir / "config").get("worktree")
        return (self.common_dir / checkout).resolve() if checkout else None

    @cached_property
    def _linked(self) -> dict[str, Path]:
        return {admin.name: root for root, admin in own_worktrees(self.common_dir).items()}

    def name_of(self, path: str | Path) -> str:
        """Return the name to store for an absolute path."""
        base = self.main or self.common_dir
        names = {root: LINKED + name for name, root in self._linked.items()}
        for folder in (Path(path), *Path(path).parents):
            if folder == base:
                break
            if folder in names:
                return str(names[folder] / Path(path).relative_to(folder))
        return os.path.relpath(path, base)

    def path_of(self, name: str) -> Path:
        """Return the absolute path that a stored name stands for now."""
        if name.startswith(LINKED):
            worktree, _, inner = name.removeprefix(LINKED).partition("/")
            if worktree in self._linked:
                return self._linked[worktree] / inner
        return Path(os.path.normpath((self.main or self.common_dir) / name))


def listed_worktrees(common_dir: Path) -> dict[Path, Path]:
    """Map each linked worktree's root to its git directory, from the files that `git worktree list` reads."""
    admins = []
    # This folder is removed with the last worktree, perhaps for another run.
    with suppress(FileNotFoundError, NotADirectoryError):
        admins = sorted((common_dir / "worktrees").iterdir())
    return {root: admin for admin in admins if (root := listed_root(admin))}


def own_worktrees(common_dir: Path) -> dict[Path, Path]:
    """Return the listed worktrees that belong here. A copy of a repository lists the original's too."""
    return {root: admin for root, admin in listed_worktrees(common_dir).items() if belongs_to(root, admin)}


def belongs_to(root: Path, admin: Path) -> bool:
    """Tell whether the folder `root` leads to the git directory `admin`, or is gone or half removed."""
    return not os.path.lexists(root / ".git") or git_dir_of(root) == admin.resolve()


def listed_root(admin: Path) -> Path | None:
    """Return the folder that a linked worktree's git directory names."""
    with suppress(FileNotFoundError, NotADirectoryError):
        if target := os.fsdecode((admin / "gitdir").read_bytes()).removesuffix("\n"):
            return (admin / target).parent.resolve()
    return None


def git_dir_of(root: Path) -> Path | None:
    """Return the git directory that `.git` in this folder is or names, which need not exist."""
    marker = root / ".git"
    if marker.is_dir():
        return marker.resolve()
    with suppress(OSError, ValueError):
        return (root / os.fsdecode(marker.read_bytes()).removeprefix("gitdir: ").rstrip("\r\n")).resolve()
    return None
