"""What the task rules need to know from git."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import busdev_gitops as gitops
import busdev_tasks as tasks
from busdev_cli.invocation import Invocation
from busdev_cli.module import Module
from busdev_cli.settings.project import Project


def outside_verdict(module: Module, settings: Project) -> list[str]:
    """Pathspecs, from the repository's root, of the files whose changes leave a verdict fresh."""

    def within(folder: str) -> str:
        return re.sub(r"[\\*?\[]", r"\\\g<0>", f"{module.scope}/{folder}".lstrip("/"))

    # Only the Markdown files: code that shares a folder with them still counts.
    folders = (settings.tasks_dir, settings.features_dir, tasks.Store.milestones_dir)
    return [*(f":(glob){within(folder)}/*.md" for folder in folders), f":(glob){within('.bus/memory')}/**"]


@dataclass(frozen=True)
class TaskRepository:
    """A module's repository as `busdev_tasks.Repository`. The paths that it gives are from the module's folder."""

    inv: Invocation
    module: Module
    exclude: Sequence[str]

    def head(self) -> str:
        return self.module.repo.head() or ""

    def fingerprint(self) -> str:
        return gitops.tree_fingerprint(self.module.repo, self.exclude, self.module.scope)

    def changes(self, base: str) -> tasks.Changes | None:
        repo, prefix = self.module.repo, f"{self.module.scope}/"
        if base and not repo.line("rev-parse", "--quiet", "--verify", "--end-of-options", f"{base}^{{commit}}"):
            return None
        found = gitops.changes_since(repo, base or None, self.exclude, self.module.scope)
        return tasks.Changes(
            added=[(path.removeprefix(prefix), number, text) for path, number, text in found.added_lines],
            first_lines={path.removeprefix(prefix): number for path, number in found.first_lines.items()},
            deleted=[path.removeprefix(prefix) for path in found.deleted],
            renamed={old.removeprefix(prefix): new.removeprefix(prefix) for old, new in found.renamed.items()},
        )

    def names_elsewhere(self, folder: str) -> set[str]:
        repo, folder = self.module.repo, f"{self.module.scope}/{folder}".lstrip("/")
        others = (root / folder for root in gitops.worktree_roots(repo) if root != repo.root)
        names = {path.name for other in others for path in other.glob("*")}
        try:
            return names | gitops.names_on_branches(repo, folder)
        except gitops.GitError as error:
            self.inv.warn(f"the new id may be in use on another branch: {error}", "`bus-dev task check` finds that")
            return names
