"""Where the state of features and tasks is read from: `base` and, with `deliver: branch`, a branch for each."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import busdev_gitops as gitops
import busdev_tasks as tasks
from busdev_runner import Failure, Workspace, listed
from busdev_runner.ledger import Ledger
from busdev_runner.settings import FILE
from busdev_runner.tasks import open_store
from busdev_workflows.changes.branches import all_tips, usable_prefix, waiting_on
from busdev_workflows.changes.model import Change
from busdev_workflows.changes.observe import refresh
from busdev_workflows.changes.view import unfinished


class Branches:
    """The task files as committed, each commit read once. An owner is a feature, or a task that has none."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._repo = workspace, workspace.repo
        checked_out = self._repo.branch()
        self.base_name = workspace.settings.base or checked_out
        self.base_is_checked_out = self.base_name == checked_out
        self.in_use = workspace.settings.deliver == "branch"
        self._projects: dict[str, tasks.Project] = {}
        self._unlanded: dict[str, str | None] = {}

    @cached_property
    def base_commit(self) -> str | None:
        """None before the first commit."""
        # By name first, as the user may have switched branch since we looked.
        if self.base_name and (commit := self._repo.commit_id(f"refs/heads/{self.base_name}")):
            return commit
        if self.base_is_checked_out:
            return self._repo.head()
        raise Failure(f"there is no branch {self.base_name}", f"create it, or change `base` in {FILE}")

    @property
    def base(self) -> tasks.Project:
        return self.at(self.base_commit)

    def at(self, commit: str | None) -> tasks.Project:
        if (commit or "") not in self._projects:
            read = partial(_read_folder, self._workspace, commit)
            self._projects[commit or ""] = open_store(self._workspace).project_from(read)
        return self._projects[commit or ""]

    @classmethod
    def up_to_date(cls, workspace: Workspace) -> Branches:
        """After the branches that have reached `base` are cleared away."""
        if workspace.settings.deliver == "branch":
            refresh(workspace)
        return cls(workspace)

    def start_for(self, *, worktree: bool) -> tasks.Project:
        """The files from which a person's command chooses: their own, unless its work starts on another branch."""
        return self.base if worktree and not self.base_is_checked_out else open_store(self._workspace).project()

    def name_of(self, owner: tasks.Entry) -> str:
        """Its branch, which need not exist yet. It is found by the id, so a new title does not lose it."""
        stem = "-".join(filter(None, [_plain(self._workspace.scope), owner.kind, owner.id]))
        start = f"{self._prefix}{stem}-"
        return next((name for name in self._names if name.startswith(start)), start + (_plain(owner.slug) or "work"))

    def tip_of(self, owner: tasks.Entry) -> str | None:
        """The last commit of its branch, if that has work that `base` lacks."""
        if not (self._names and owner.is_open) or (name := self.name_of(owner)) not in self._names:
            return None
        if name not in self._unlanded:
            tip = self._tips[name]
            base = self.base_commit
            self._unlanded[name] = tip if tip and base and not gitops.is_merged(self._repo, tip, base) else None
        return self._unlanded[name]

    def view_of(self, owner: tasks.Entry) -> tasks.Project:
        """The files as the owner's next run would find them."""
        return self.at(self.tip_of(owner) or self.base_commit)

    @cached_property
    def begun(self) -> list[tasks.Entry]:
        """The owners, as `base` has them, whose state is on a branch."""
        if not self._names:
            return []
        lone = (task for task in self.base.entries("task") if not self.base.matches("feature", task.parent))
        return [owner for owner in (*self.base.entries("feature"), *lone) if self.tip_of(owner)]

    def over(self, project: tasks.Project) -> tasks.Project:
        """`project` with each begun owner, and its tasks, as its branch has them."""
        newer = {
            (entry.kind, entry.id): entry for owner in self.begun for entry in _files_of(self.view_of(owner), owner)
        }

        def listing(kind: tasks.Kind) -> tuple[list[tasks.Entry], list[Any]]:
            added = [entry for entry in newer.values() if entry.kind == kind and not project.matches(kind, entry.id)]
            return [*(newer.get((kind, one.id), one) for one in project.entries(kind)), *added], project.broken(kind)

        return tasks.Project(listing) if newer else project

    def read(self, entry: tasks.Entry) -> tasks.Document:
        """The file of an entry that `over` gave."""
        for owner in self.begun:
            if entry in _files_of(self.view_of(owner), owner):
                content = self._repo.git(
                    "cat-file", "blob", f"{self.tip_of(owner)}:{self._workspace.in_repo(entry.path)}"
                )
                return tasks.Document(entry.kind, content.decode(errors="replace"), entry.path)
        return open_store(self._workspace).read(entry)

    def is_unchanged_since(self, owner: tasks.Entry, commit: str) -> bool:
        """Whether `base` has the owner's files as that commit had them."""
        return bool(self._repo.commit_id(commit)) and _files_of(self.at(commit), owner) == _files_of(self.base, owner)

    def obstacle(self, owner: tasks.Entry) -> str | None:
        """Why no run can begin on its branch now."""
        if (name := self.name_of(owner)) not in self._names:
            return None
        if checkout := gitops.checkout_of(self._repo, name):
            return f"its branch {name} is checked out in {checkout.root}"
        if name not in self._unfinished and not waiting_on(Ledger.of(self._repo), name):
            return f"the branch {name} exists, and no run of this repository waits on it; merge it and delete it"
        if changed := self._changed_on_base(owner):
            return f"{self.base_name} has changed {listed(changed)} since {name} left it; merge it into that branch"
        return None

    def require_free(self, owners: Iterable[tasks.Entry], *, worktree: bool) -> None:
        """Raise if a run for one of them, in a worktree or in place, would repeat or miss work that its branch has."""
        for owner in owners:
            what, name = f"{owner.kind} {owner.id}", self.name_of(owner)
            if name in self._unfinished:
                run = self._unfinished[name].id
                hint = f"`bus-dev flow continue {run}` goes on with it, and with `--answer cancel` ends it"
                raise Failure(f"run {run}, which has not ended, works on the branch of {what}", hint)
            if worktree and (reason := self.obstacle(owner)):
                raise Failure(f"{what} cannot go on: {reason}")
            if not worktree and self.tip_of(owner) and self._repo.branch() != name:
                raise Failure(f"{what} has work on the branch {name}", "go on there with --worktree, or land it first")

    def _changed_on_base(self, owner: tasks.Entry) -> list[str]:
        """The files that decide the owner's next step, and of which its branch has an outdated version or none."""
        if (tip := self.tip_of(owner)) is None:
            return []
        view, base = self.at(tip), self.base
        own = _files_of(view, owner)
        awaited = [
            file for one in own if one.is_open for link in view.unmet(one) for file in base.matches(one.kind, link)
        ]
        same = {(entry.path, entry.digest) for entry in own}
        paths = {entry.path for entry in _files_of(base, owner) if (entry.path, entry.digest) not in same}
        paths |= {file.path for file in awaited}
        names = self._repo.git("diff-tree", "-r", "-z", "--name-only", "--merge-base", tip, str(self.base_commit))
        return sorted(paths.intersection(map(self._workspace.from_repo, os.fsdecode(names).split("\0"))))

    @cached_property
    def _unfinished(self) -> dict[str, Change]:
        """The changes that have not ended, by the branch that they deliver."""
        views = unfinished(Ledger.of(self._repo)) if self.in_use else []
        return {view.branch: view.change for view in views if view.branch and view.change}

    @cached_property
    def _tips(self) -> dict[str, str]:
        return all_tips(self._workspace) if self.in_use else {}

    @cached_property
    def _prefix(self) -> str:
        return usable_prefix(self._workspace.settings.branch_prefix, self._tips)

    @cached_property
    def _names(self) -> list[str]:
        return [name for name in self._tips if name.startswith(self._prefix) and re.search("feature-|task-", name)]


def view_of_project(workspace: Workspace, files: tasks.Project) -> tasks.Project:
    """The checkout's files, with each feature that has a branch as it stands there."""
    if workspace.settings.deliver == "branch":
        with suppress(Failure):  # A `base` that is gone is among what stops the driver.
            return Branches(workspace).over(files)
    return files


def view_of_feature(workspace: Workspace, feature: str) -> tasks.Project:
    """The files that say where a feature stands: those of its branch if it has one, or else the checkout's."""
    project = open_store(workspace).project()
    if workspace.settings.deliver != "branch":
        return project
    branches = Branches(workspace)
    owner = project.find("feature", feature)
    if branches.tip_of(owner) and workspace.repo.branch() != branches.name_of(owner):
        return branches.view_of(owner)
    return project


def _files_of(project: tasks.Project, owner: tasks.Entry) -> list[tasks.Entry]:
    found = [file for file in project.matches(owner.kind, owner.id) if isinstance(file, tasks.Entry)]
    return [*found, *(project.tasks_of(owner) if owner.kind == "feature" else ())]


def _plain(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:40].strip("-")


def _read_folder(workspace: Workspace, commit: str | None, folder: str) -> dict[str, bytes]:
    """The Markdown files in a folder of a commit, by name, for two calls of git however many they are."""
    repo, place = workspace.repo, f":(literal){workspace.in_repo(folder)}/"
    rows = os.fsdecode(repo.git("ls-tree", "-z", commit, "--", place)).split("\0")[:-1] if commit else []
    entries = ((*details.split(), path) for details, _, path in (row.partition("\t") for row in rows))
    ids = {path: blob for _, kind, blob, path in entries if kind == "blob" and path.lower().endswith(".md")}
    stream = io.BytesIO(repo.git("cat-file", "--batch", stdin="\n".join(ids.values()).encode()) if ids else b"")
    return {path.rpartition("/")[2]: stream.read(int(stream.readline().split()[2]) + 1)[:-1] for path in ids}
