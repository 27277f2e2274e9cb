"""Keeping a prepared checkout's dependencies in step with its manifests. Only a script action installs anything."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import busdev_gitops as gitops
from busdev_gitops import SET_UP
from busdev_runner.errors import Paused
from busdev_runner.text import listed
from busdev_runner.workspace import Workspace
from busdev_tokens import SCRIPT_SUFFIXES

SETUP = "worktree-setup"


def is_prepared(workspace: Workspace) -> bool:
    """Whether it is in a checkout that bus-dev made."""
    return workspace.repository is not None and gitops.is_prepared(workspace.repo)


def setup_script(workspace: Workspace) -> tuple[str, Workspace] | None:
    """The set-up's name, and the module that has it."""
    named = workspace.settings.worktree.setup
    if module := module_with_script(workspace, named or SETUP):
        return named or SETUP, module
    return (named, workspace) if named else None


def module_with_script(workspace: Workspace, name: str) -> Workspace | None:
    """This checkout's module, or else the user's, who may have added the script since the checkout was made."""
    source = gitops.prepared_from(workspace.repo)
    modules = (workspace, replace(workspace, root=source.root / workspace.scope, repository=source))
    return next((module for module in modules if script_files(module.root, name)), None)


def due_setup(workspace: Workspace) -> tuple[str, Workspace] | None:
    """The set-up, if it has to run before a check can. Pauses if there is none, and the check could only fail."""
    if not is_prepared(workspace):
        return None
    changed = gitops.changed_manifests(workspace.repo)
    if not changed and (not workspace.settings.worktree.setup or (workspace.repo.git_dir / SET_UP).exists()):
        return None
    script = setup_script(workspace)
    if script is None and (paths := [manifest.path for manifest in changed if manifest.installed]):
        message = f"your installed dependencies do not fit {listed(paths)}, and no script action installs them"
        raise Paused(message, f"`bus-dev adopt` writes one, {SETUP}; then run `bus-dev flow continue`")
    return script


def note_setup(workspace: Workspace, *, cured: bool = False) -> None:
    """Record that the set-up passed. From inside the sandbox that cannot be done, and the flow runs it again."""
    if _is_confined():
        return
    gitops.note_set_up(workspace.repo, cured=cured)
    (workspace.repo.git_dir / SET_UP).touch()


def _is_confined() -> bool:
    """Every check loads this module, and most never need the sandbox's."""
    from busdev_sandbox import is_inside

    return is_inside()


def forget_setup(workspace: Workspace) -> None:
    """Let a set-up that `worktree.setup` names run again."""
    (workspace.repo.git_dir / SET_UP).unlink(missing_ok=True)


def has_set_up(workspace: Workspace) -> bool:
    return (workspace.repo.git_dir / SET_UP).exists()


def script_files(root: Path, name: str) -> list[Path]:
    return [path for suffix in SCRIPT_SUFFIXES if (path := root / ".bus" / "dev" / f"{name}{suffix}").exists()]


@contextmanager
def keeping_hooks(workspace: Workspace) -> Iterator[None]:
    """A package install in a worktree may point the hooks that it shares with the user at a folder that will go."""
    # In the sandbox they cannot be changed, nor can a copy be kept.
    if not is_prepared(workspace) or _is_confined():
        yield
        return
    saved: list[Path] = []
    try:
        with gitops.keeping_hooks(workspace.repo) as saved:
            yield
    finally:
        if saved:
            message = f"Git's hooks were changed from the worktree, and put back: {listed(path.name for path in saved)}"
            workspace.warn(message, f"what was replaced is in {saved[0].parent}")
