"""`init`. It runs no git, so its steps have no snapshot and no record."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from busdev_prompts import scaffold
from busdev_runner.commands.preflight import prepare
from busdev_runner.errors import UsageError
from busdev_runner.files import write_atomic
from busdev_runner.project.definitions import catalog
from busdev_runner.result import StepResult
from busdev_runner.running import run_steps
from busdev_runner.runs.locking import locked
from busdev_runner.text import listed
from busdev_runner.workspace import Workspace
from busdev_tokens import BUILTIN_PIPELINES, OPERATIONS, Step as Token

_MAY_FOLLOW = ("plan", "spec", "work", "e2e")


class NewModule(NamedTuple):
    workspace: Workspace
    files: dict[str, str]
    tokens: list[str]
    steps: tuple[Token, ...]


def plan_module(around: Workspace, words: list[str], language: str, *, only_check: bool = False) -> NewModule:
    """`words` are a folder, tokens, or both. `around` is the workspace of the working directory."""
    folder, tokens = _folder_and_tokens(around, words)
    workspace = _plain_folder(around, folder)
    files = scaffold(language.lower(), workspace.name)
    if not tokens:
        return NewModule(workspace, files, [], ())
    # A pipeline means what it does where the command was typed, unless only the new module defines it.
    known = catalog(around if any(map(catalog(around).defines, tokens)) else workspace)
    expansion = known.expand(tokens)
    if refused := [step.name for step in dict.fromkeys(expansion.steps) if step.name not in _MAY_FOLLOW]:
        hint = f"only {', '.join(_MAY_FOLLOW)} can; a folder with a token's name is written ./NAME"
        raise UsageError(f"{listed(refused)} cannot follow init", hint)
    for note in expansion.notes:
        around.note(note)
    steps = prepare(workspace, [f"@{step.name}" for step in expansion.steps], only_check=only_check)
    return NewModule(workspace, files, tokens, steps)


def create_module(new: NewModule, on_written: Callable[[StepResult], object]) -> None:
    """Write the files that are missing, tell `on_written` which they were, and run the steps."""
    workspace, folder = new.workspace, new.workspace.root
    folder.mkdir(parents=True, exist_ok=True)
    with locked(workspace.host, workspace.env, folder, "init") as held:
        kept = [name for name in new.files if os.path.lexists(folder / name)]
        created = [name for name in new.files if name not in kept]
        for name, text in new.files.items():
            if name in created:
                write_atomic(folder / name, text)
            workspace.note(f"init: {'kept' if name in kept else 'created'} {folder / name}")
        on_written(StepResult(data={"root": folder, "created": created, "kept": kept}))
        if new.steps:
            with replace(workspace, env=held.env).run(" ".join(["init", *new.tokens])) as run:
                run_steps(run, new.steps)


def _plain_folder(around: Workspace, folder: Path) -> Workspace:
    return Workspace(folder, folder.name, None, around.env, around.cwd, around.host, around.options)


def _folder_and_tokens(around: Workspace, words: list[str]) -> tuple[Path, list[str]]:
    if not words or _is_token(around, words[0]):
        return around.cwd, words
    if not words[0].strip():
        raise UsageError("the folder to initialize has an empty name", "leave it out to use the working directory")
    folder = around.cwd / words[0]
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise UsageError(f"{nearest} exists and is not a folder", "name a folder, or one that does not exist yet")
    return folder.resolve(), words[1:]


def _is_token(around: Workspace, word: str) -> bool:
    if word.startswith("@") or word in OPERATIONS or word in BUILTIN_PIPELINES:
        return True
    return any(catalog(place).defines(word) for place in (around, _plain_folder(around, around.cwd)))
