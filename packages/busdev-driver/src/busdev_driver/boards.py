"""What the driver needs of a project, and the project that has our own task files."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Protocol

import busdev_gitops as gitops
import busdev_tasks as tasks
from busdev_driver.branch_cards import with_branches
from busdev_driver.idleness import why_idle
from busdev_driver.sdlc import Sdlc
from busdev_driver.turns import rank
from busdev_driver.work import Work, directive_work, move_work
from busdev_runner import Failure, Workspace, frozen
from busdev_runner.checks import NO_CHECKS, check_names
from busdev_runner.settings import FILE
from busdev_runner.tasks import open_store
from busdev_workflows.tasks import Branches


class Site(Protocol):
    lock_path: Path
    # The only runtime that can do its work, if it must be one.
    runtime: str | None

    def digests(self) -> dict[str, str]: ...
    def board(self, holds: dict[str, str]) -> tasks.Board: ...
    def priority(self, card: tasks.Card) -> str: ...
    def failed_checks(self) -> list[str]: ...
    def why_idle(self, board: tasks.Board) -> list[str]: ...
    def work(self, decision: tasks.Decision, board: tasks.Board) -> Work: ...


def is_sdlc(workspace: Workspace) -> bool:
    return (workspace.root / ".sdlc" / "features").is_dir()


def site_of(workspace: Workspace, files: tasks.Project | None = None, *, committed: bool = False) -> Site:
    """A view of the project as it is when first read. Take a new one after anything slow.

    A caller that reads the task files too passes its own view of them, so that they are listed once.
    If `committed`, or if the checkout is not on `base`, the last commit of `base` is judged and not the checkout.
    """
    return Sdlc(workspace) if is_sdlc(workspace) else Own(workspace, files, committed)


class Own:
    runtime: str | None = None

    def __init__(self, workspace: Workspace, files: tasks.Project | None, committed: bool) -> None:
        self._workspace, self._files = workspace, files
        self._store, self._branches = open_store(workspace), Branches(workspace)
        self._in_checkout = not committed and self._branches.base_is_checked_out
        self.lock_path = workspace.root / ".bus" / ".dev-driver.lock"

    def digests(self) -> dict[str, str]:
        project = self._branches.over(self._project)
        entries = (*project.entries("task"), *project.entries("feature"))
        return {entry.id: entry.digest for entry in entries if entry.is_open}

    def board(self, holds: dict[str, str]) -> tasks.Board:
        project, branches = self._project, self._branches
        # A person's flow holds a task or a feature by whatever name they typed.
        kinds: tuple[tasks.Kind, ...] = ("task", "feature")
        known = branches.over(project)
        by_id = {file.id: why for name, why in holds.items() for kind in kinds for file in known.matches(kind, name)}
        # Where the checkout is not judged, an edit still matters if commits would have to land on top of it.
        matters = self._in_checkout or (branches.base_is_checked_out and not branches.in_use)
        needed = self._also_needed() if self._in_checkout else {}
        board = tasks.read_board(
            project, holds=by_id, uncommitted=self._uncommitted if matters else (), also_needed=needed
        )
        return with_branches(self._workspace, board, branches, by_id) if branches.in_use else board

    def priority(self, card: tasks.Card) -> str:
        return self._project.find("feature", card.id).priority

    def why_idle(self, board: tasks.Board) -> list[str]:
        return why_idle(board, self._branches.over(self._project))

    def failed_checks(self) -> list[str]:
        workspace = self._workspace
        if not (names := check_names(workspace)):
            workspace.warn(*NO_CHECKS)
            return []
        # Never in the user's checkout itself, where a suite could reset their database while they work.
        commit = frozen(workspace.repo) if self._in_checkout else self._branches.base_commit
        if commit is None:
            return []
        from busdev_runner.checks import check_commit

        results = check_commit(workspace, commit).results
        for result in (result for result in results if result.problem):
            workspace.note(f"a check failed in a clean checkout:\n{result.report()}")
            workspace.note(f"if it needs a file that Git ignores, list that under `worktree.copy` in {FILE}")
        return [name for name, result in zip(names, results, strict=False) if result.problem]

    def work(self, decision: tasks.Decision, board: tasks.Board) -> Work:
        self._require_a_base()
        branches = self._branches
        if decision.card:
            feature = self._project.find("feature", decision.card.id)
            project = branches.view_of(feature) if branches.tip_of(feature) else self._project
            work = directive_work(project, project.find("feature", feature.id))
            assert work is not None
            return work.on_the_branch_of(feature, branches)
        title, ready = f"start a wave of {decision.milestone}", list(board.waves[str(decision.milestone)])
        if not branches.in_use:
            return move_work(title, ready, "active")
        # Each starts on a branch of its own, so they start one at a time.
        first = min((self._project.find("feature", one) for one in ready), key=lambda one: rank(one.priority))
        return move_work(f"{title}: {first.id}", [first.id], "active").on_the_branch_of(first, branches)

    @cached_property
    def _project(self) -> tasks.Project:
        return (self._files or self._store.project()) if self._in_checkout else self._branches.base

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
        if self._branches.base_name is None:
            raise Failure(f"{repo.root} is on no branch, so commits would be lost", "switch to the branch to advance")
        for path in (f".bus/dev/{name}.sh" for name in check_names(workspace)):
            if self._in_checkout and path in self._uncommitted and repo.committed(workspace.root / path) is None:
                raise Failure(f"the check {path} is not committed, so a worktree would not have it", "commit it")
        if not repo.has_identity():
            raise Failure("git does not know who commits", "set user.name and user.email with `git config`")
