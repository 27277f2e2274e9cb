"""What the driver needs of a project, and the project that has our own task files."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Protocol

import busdev_gitops as gitops
import busdev_tasks as tasks
from busdev_driver.sdlc import Sdlc
from busdev_driver.work import Work, directive_work, move_work
from busdev_runner.checks import NO_CHECKS, check_names, run_check
from busdev_runner.errors import Failure
from busdev_runner.task_store import open_store
from busdev_runner.workspace import Workspace


class Site(Protocol):
    lock_path: Path
    # The only runtime that can do its work, if it must be one.
    runtime: str | None

    def digests(self) -> dict[str, str]: ...
    def board(self, holds: dict[str, str]) -> tasks.Board: ...
    def failed_checks(self) -> list[str]: ...
    def work(self, decision: tasks.Decision, board: tasks.Board) -> Work: ...


def site_of(workspace: Workspace, files: tasks.Project | None = None) -> Site:
    """A view of the project as it is when first read. Take a new one after anything slow.

    A caller that reads the task files too passes its own view of them, so that they are listed once.
    """
    return Sdlc(workspace) if (workspace.root / ".sdlc" / "features").is_dir() else Own(workspace, files)


class Own:
    runtime: str | None = None

    def __init__(self, workspace: Workspace, files: tasks.Project | None) -> None:
        self._workspace = workspace
        self._store = open_store(workspace)
        self._project = files or self._store.project()
        self.lock_path = workspace.root / ".bus" / ".dev-driver.lock"

    def digests(self) -> dict[str, str]:
        entries = (*self._project.entries("task"), *self._project.entries("feature"))
        return {entry.id: entry.digest for entry in entries if entry.is_open}

    def board(self, holds: dict[str, str]) -> tasks.Board:
        project = self._project
        # A person's flow holds a task or a feature by whatever name they typed.
        kinds: tuple[tasks.Kind, ...] = ("task", "feature")
        by_id = {file.id: why for name, why in holds.items() for kind in kinds for file in project.matches(kind, name)}
        return tasks.read_board(project, holds=by_id, uncommitted=self._uncommitted, also_needed=self._also_needed())

    def failed_checks(self) -> list[str]:
        if not (names := check_names(self._workspace)):
            self._workspace.warn(*NO_CHECKS)
        results = {name: run_check(self._workspace, name) for name in names}
        for result in (result for result in results.values() if result.problem):
            self._workspace.note(f"a check failed:\n{result.report()}")
        return [name for name, result in results.items() if result.problem]

    def work(self, decision: tasks.Decision, board: tasks.Board) -> Work:
        self._require_a_base()
        if decision.card:
            work = directive_work(self._project, self._project.find("feature", decision.card.id))
            assert work is not None
            return work
        return move_work(f"start a wave of {decision.milestone}", list(board.waves[str(decision.milestone)]), "active")

    @cached_property
    def _uncommitted(self) -> set[str]:
        workspace = self._workspace
        return {workspace.from_repo(path) for path in gitops.status(workspace.repo, workspace.scope).dirty}

    def _also_needed(self) -> dict[str, list[str]]:
        """The uncommitted files that matter to a feature, though its files as they are now do not name them."""
        workspace, project, needed = self._workspace, self._project, defaultdict(list)
        new_scripts = {}
        for path in sorted(self._uncommitted):
            place = workspace.root / path
            if self._store.kind_of(path) == "task" and not place.exists():
                with suppress(tasks.TaskError):
                    text = (workspace.repo.committed(place) or b"").decode(errors="replace")
                    parent = tasks.Document("task", text, path).fields.get("feature_id")
                    for feature in project.matches("feature", str(parent)):
                        needed[feature.id].append(path)
            elif place.match(".bus/dev/*.sh") and workspace.repo.committed(place) is None:
                new_scripts[place.stem] = path
        for task in project.select_tasks(ready=True) if new_scripts else ():
            criteria = tasks.criteria_of(self._store.read(task))
            scripts = {name for criterion in criteria for name in criterion.scripts().values()} & new_scripts.keys()
            for feature in project.matches("feature", task.parent):
                needed[feature.id] += [new_scripts[name] for name in sorted(scripts)]
        return needed

    def _require_a_base(self) -> None:
        """Refuse what would fail every task, and only after its agents were paid."""
        workspace, repo = self._workspace, self._workspace.repo
        if repo.branch() is None:
            raise Failure(f"{repo.root} is on no branch, so commits would be lost", "switch to the branch to advance")
        for path in (f".bus/dev/{name}.sh" for name in check_names(workspace)):
            if path in self._uncommitted and repo.committed(workspace.root / path) is None:
                raise Failure(f"the check {path} is not committed, so a worktree would not have it", "commit it")
        if not repo.has_identity():
            raise Failure("git does not know who commits", "set user.name and user.email with `git config`")
