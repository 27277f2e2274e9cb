"""The module that a command acts on: a repository, or a plain folder of a superproject."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import busdev_gitops as gitops
from busdev_cli.errors import UsageError
from busdev_cli.invocation import Invocation

# Set for scripts and agents, so that a bus-dev that they start acts on the same module.
MODULE_ROOT = "BUS_DEV_MODULE_ROOT"


@dataclass(frozen=True)
class Module:
    root: Path
    name: str
    # None for the steps that follow `init`, which run no git.
    repository: gitops.Repository | None

    @property
    def repo(self) -> gitops.Repository:
        if self.repository is None:
            raise _outside(self.root)
        return self.repository

    @property
    def scope(self) -> str:
        """The module's folder within its repository; empty if it is the whole of it."""
        return "" if self.root == self.repo.root else self.root.relative_to(self.repo.root).as_posix()

    def from_repo(self, path: str) -> str:
        """A path from the repository's root, as one from the module's folder."""
        return path.removeprefix(f"{self.scope}/")

    def in_repo(self, path: str) -> str:
        """A path from the module's folder, as one from the repository's root."""
        return f"{self.scope}/{path}".lstrip("/")

    def uncommitted(self) -> dict[str, str]:
        """Every uncommitted path, from the repository's root, with a digest of what is there."""
        return gitops.uncommitted(self.repo, self.scope)

    @property
    def plan_path(self) -> Path:
        return self.root / "PLAN.md"

    @property
    def agents_path(self) -> Path:
        return self.root / "AGENTS.md"


def find_module(inv: Invocation) -> Module | None:
    """The module around the working directory; None outside a repository."""
    repo = inv.repositories.get(inv.cwd) or gitops.discover(inv.cwd, inv.env)
    if repo is None:
        return None
    around = [folder for folder in (inv.cwd, *inv.cwd.parents) if repo.root in folder.parents]
    for folder in around:
        named = str(folder) == inv.env.get(MODULE_ROOT)
        if named or (folder.parent == repo.root and (folder / ".bus" / "dev").is_dir()):
            return Module(folder, folder.name, repo)
    return Module(repo.root, repo.main_root.name, repo)


def require_module(inv: Invocation) -> Module:
    """The module around the working directory."""
    if (module := find_module(inv)) is None:
        raise _outside(inv.cwd)
    return module


def _outside(folder: Path) -> UsageError:
    return UsageError(f"{folder} is not in a Git repository", "run `git init` there, or name a repository with -C DIR")
