"""What the task rules need to know from git."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import busdev_gitops as gitops
import busdev_tasks as tasks
from busdev_runner.settings.project import FILE
from busdev_runner.workspace import Workspace
from busdev_tokens import SCRIPT_SUFFIXES


def task_folders(workspace: Workspace) -> tuple[str, str, str]:
    """The folders of tasks, features and milestones as git names them, which is not through a symlink."""

    def real(folder: str) -> str:
        path, root = Path(os.path.realpath(workspace.root / folder)), workspace.root.resolve()
        return path.relative_to(root).as_posix() if root in path.parents else folder

    settings = workspace.settings
    return real(settings.tasks_dir), real(settings.features_dir), real(tasks.Store.milestones_dir)


def exam_digest(workspace: Workspace) -> str:
    """A hash of the settings and script actions, which decide a verdict even where git ignores them."""
    scripts = [path for path in workspace.root.glob(".bus/dev/*") if path.suffix in SCRIPT_SUFFIXES]
    files = [path for path in sorted([workspace.root / FILE, *scripts]) if path.is_file()]
    parts = [os.fsencode(path.name) + b"\0" + path.read_bytes().replace(b"\r\n", b"\n") for path in files]
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]


def outside_verdict(workspace: Workspace) -> list[str]:
    """Pathspecs, from the repository's root, of the files whose changes leave a verdict fresh."""

    def within(folder: str) -> str:
        return re.sub(r"[\\*?\[]", r"\\\g<0>", workspace.in_repo(folder))

    # Only files that are named as ours: code and pages that share a folder with them still count.
    task, feature, milestone = map(within, task_folders(workspace))
    stems = (f"{task}/[0-9]*", f"{feature}/[A-Z]_*", f"{feature}/*[0-9]_*", f"{milestone}/*")
    return [*(f":(glob){stem}.[mM][dD]" for stem in stems), f":(glob){within('.bus/memory')}/**"]


def in_verdict(workspace: Workspace, paths: Collection[str]) -> set[str]:
    """Those of `paths` on which a verdict depends."""
    return set(paths) - set(gitops.matching(list(paths), outside_verdict(workspace)))


@dataclass(frozen=True)
class TaskRepository:
    """A module's repository as `busdev_tasks.Repository`. The paths that it gives are from the module's folder."""

    workspace: Workspace
    exclude: Sequence[str]

    def head(self) -> str:
        return self.workspace.repo.head() or ""

    def fingerprint(self) -> str:
        tree = gitops.tree_fingerprint(self.workspace.repo, self.exclude, self.workspace.scope)
        return f"{tree}-{exam_digest(self.workspace)}"

    def changes(self, base: str) -> tasks.Changes | None:
        from busdev_runner.project.added_lines import AddedLines

        repo, local = self.workspace.repo, cache(self.workspace.from_repo)
        if base and not repo.commit_id(base):
            return None
        added = AddedLines()
        found = gitops.changes_since(
            repo,
            base or None,
            self.exclude,
            self.workspace.scope,
            on_line=lambda path, number, text: added.add(local(path), number, text),
        )
        return tasks.Changes(
            added=added,
            first_lines={local(path): number for path, number in found.first_lines.items()},
            deleted=[local(path) for path in found.deleted],
            renamed={local(old): local(new) for old, new in found.renamed.items()},
        )

    def names_elsewhere(self, folder: str) -> set[str]:
        repo, folder = self.workspace.repo, self.workspace.in_repo(folder)
        names: set[str] = set()
        for other in (root / folder for root in gitops.worktree_roots(repo) if root != repo.root):
            with suppress(OSError):  # It may have no such folder, or its run may be removing it.
                names.update(path.name for path in other.iterdir())
        try:
            return names | gitops.names_on_branches(repo, folder)
        except gitops.GitError as error:
            self.workspace.warn(
                f"the new id may be in use on another branch: {error}", "`bus-dev task check` finds that"
            )
            return names
