"""What no agent, check or hook may leave in the working tree: files that run by themselves, and Git settings."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

import busdev_gitops as gitops
from busdev_runner.confinement.home import expanded
from busdev_runner.confinement.mode import confines
from busdev_runner.confinement.rules import is_rule
from busdev_runner.ignored.installs import activation_files
from busdev_runner.settings.project import FILE
from busdev_runner.text import listed
from busdev_runner.workspace import Workspace
from busdev_sandbox import is_inside

HOW_TO_ALLOW = f"to allow such a change, list the path under `sandbox.write` in {FILE}"


def guard_for(workspace: Workspace, also: Collection[str] = ()) -> gitops.AutorunGuard:
    """`sandbox.write` is how a person asks for a change to an autorun file."""
    top = workspace.repo.root
    opened = (expanded(name, workspace.root, workspace.env) for name in workspace.settings.sandbox.write)
    allowed = [str(path.relative_to(top)) for path in opened if top in path.parents and not is_rule(path)]
    return gitops.AutorunGuard(workspace.repo, allowed=allowed, also=also)


class AutorunWatch:
    """For one process in one working tree."""

    def __init__(self, workspace: Workspace, name: str, *, stages: bool, also: Collection[str] = ()) -> None:
        self._workspace = workspace
        self._name = name
        self._stages = stages
        self._activation = activation_files(workspace.repo)
        self._guard = guard_for(workspace, [*also, *self._activation])
        self._locked: list[str] = []

    def lock(self, *, tracked: bool) -> list[Path]:
        """The paths that the sandbox has to keep read-only."""
        # An installer may make a virtual environment anew, and would stop halfway at a read-only file.
        self._locked = [path for path in self._guard.existing(tracked=tracked) if path not in self._activation]
        return [self._workspace.repo.root / path for path in self._locked]

    @contextmanager
    def watching(self, *, confined: bool) -> Iterator[None]:
        planted = gitops.Planted()
        try:
            with self._guard.watching(planted, locked=self._locked if confined else None, stages=self._stages):
                yield
        finally:
            self._report(planted)

    def _report(self, planted: gitops.Planted) -> None:
        if planted.git_settings:
            text = f"{self._name} gave Git settings or hooks to a repository inside the tree, so they were taken out"
            self._workspace.warn(f"{text}: {listed(planted.git_settings)}", f"the copies are in {planted.copies}/git")
        if planted.files:
            text = f"{self._name} may not add or change files that run by themselves, so that was taken back"
            hint = HOW_TO_ALLOW
            if any(is_rule(Path(path)) for path in planted.files):
                hint = "if you want that change, make it yourself"
            if planted.copies:
                hint += f"; what was there is in {planted.copies}/files"
            self._workspace.warn(f"{text}: {listed(planted.files)}", hint)


def watching_unconfined(workspace: Workspace, name: str, contract: gitops.Contract) -> AbstractContextManager[None]:
    """For an agent. A sandbox, whether a new one or the one that we are in, brings its own watch."""
    if workspace.repository is None or is_inside() or confines(workspace):
        return nullcontext()
    return AutorunWatch(workspace, name, stages=contract.may_stage).watching(confined=False)
