"""The checks and the settings are those of the base, so that a change cannot choose its own."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Container
from dataclasses import replace
from pathlib import Path

from busdev_gitops import CommitFiles
from busdev_runner import Workspace, listed
from busdev_runner.checks import DEFAULT_CHECKS, CleanChecks, guessed_scripts, is_usable
from busdev_runner.project import SETUP
from busdev_runner.settings import FILE, Settings, read_settings

# Those of a package too. Prompts, pipelines and flows have no part in a verdict.
_RULE = re.compile(r"(^|/)\.bus/(dev\.yml$|dev/(?!flows/|[^/]*\.(txt|yml)$))")


def own_rules(workspace: Workspace) -> set[str]:
    """The user's untracked or ignored checks and settings. They are no part of a change, and count as for `do`."""
    folder = workspace.in_repo(".bus")
    listing = os.fsdecode(workspace.repo.git("ls-files", "-z", "--others", "--", f":(literal){folder}"))
    return set(filter(_RULE.search, map(workspace.from_repo, listing.split("\0"))))


def changed_rules(old: CommitFiles, new: CommitFiles) -> list[str]:
    return list(filter(_RULE.search, old.differences(new)))


def settings_in(files: CommitFiles) -> Settings:
    with tempfile.TemporaryDirectory() as folder:
        if FILE in files:
            Path(folder, FILE).parent.mkdir()
            Path(folder, FILE).write_bytes(files[FILE])
        return read_settings(Path(folder))


def base_settings(workspace: Workspace, base: CommitFiles, own: set[str]) -> Settings:
    """The user's own settings can add to the base's checks, and can take none away."""
    if FILE in base or FILE not in own:
        return settings_in(base)
    settings = read_settings(workspace.root)
    if settings.checks is None:
        return settings
    return replace(settings, checks=tuple(dict.fromkeys((*_scripts_among(base), *settings.checks))))


def _scripts_among(paths: Container[str]) -> tuple[str, ...]:
    return tuple(name for name in DEFAULT_CHECKS if f".bus/dev/{name}.sh" in paths)


def with_base_checks(workspace: Workspace, base: CommitFiles, own: set[str]) -> Workspace:
    """A base that names no checks gets those that are guessed from its files."""
    if workspace.settings.checks is not None:
        return workspace
    if names := _scripts_among({*base, *own}):
        return workspace.with_checks(names)
    unchecked = workspace.with_checks(())
    with CleanChecks(unchecked).on(base.commit) as there:
        guessed = guessed_scripts(there.checkout().with_settings(workspace.settings))
    guessing = replace(unchecked, guessed=guessed, checks_packages=True)
    if names := tuple(name for name in guessed if name != SETUP):
        workspace.note(f"the base has no checks, so these are guessed: {listed(names)}; `bus-dev adopt` writes them")
    clean = CleanChecks(guessing.with_checks(names))
    return guessing.with_checks(tuple(name for name in names if is_usable(clean, base.commit, name)))
