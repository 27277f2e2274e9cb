"""A project that has no checks is lent guessed ones. No commit holds them."""

from __future__ import annotations

import shlex
from pathlib import Path

import busdev_gitops as gitops
from busdev_runner import Run, Workspace, listed
from busdev_runner.checks import check_names, prepared_workspace
from busdev_runner.project import SETUP
from busdev_toolchains import Guess, guess_checks
from busdev_workflows.changes.model import Change


def guessed_scripts(workspace: Workspace) -> dict[str, str]:
    """By name. In a monorepo they are those of the package that the user is in."""
    if workspace.settings.checks is not None or check_names(workspace):
        return {}
    folders = [folder for folder in (workspace.cwd, *workspace.cwd.parents) if folder.is_relative_to(workspace.root)]
    guesses = {folder: guess_checks(folder, path=workspace.env.get("PATH")) for folder in folders or [workspace.root]}
    folder = max(guesses, key=lambda folder: _worth(guesses[folder]))
    guess = guesses[folder]
    for note in guess.notes:
        workspace.note(note)
    setup = [guess.setup] if guess.checks and guess.setup and not workspace.settings.worktree.setup else []
    return {action.name: _run_in(folder.relative_to(workspace.root), action.text) for action in (*guess.checks, *setup)}


def _worth(guess: Guess) -> tuple[bool, bool]:
    return any(action.name == "test" for action in guess.checks), bool(guess.checks)


def _run_in(folder: Path, script: str) -> str:
    first, _, rest = script.partition("\n")
    return f"{first}\ncd {shlex.quote(f'./{folder}')} || exit\n{rest}" if folder.parts else script


def adopt_checks(run: Run, worktree: gitops.Repository, change: Change) -> tuple[str, ...] | None:
    """The checks of a change, where the user's checkout has none: its base's, or else the guessed ones."""
    home = run.workspace
    if not change.request.adopt or home.settings.checks is not None or check_names(home):
        return None
    if committed := check_names(prepared_workspace(home, worktree).with_settings(home.settings)):
        return committed
    if names := tuple(name for name in change.request.guessed if name != SETUP):
        run.note(f"this project has no checks, so these are guessed: {listed(names)}; `bus-dev adopt` writes them")
    else:
        message = "nothing can be checked, since no test or lint tool was found; only the review will judge this"
        run.warn(message, "write your own with `bus-dev script set test < FILE`")
    return names
