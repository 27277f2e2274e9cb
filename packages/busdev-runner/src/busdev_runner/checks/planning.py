"""Which checks a `do` that starts here would run. Nothing is run, and nothing is written."""

from __future__ import annotations

import os
import shlex
from pathlib import Path
from typing import NamedTuple

from busdev_runner.checks.package_scripts import folder_of, run_in
from busdev_runner.checks.packages import is_test, package_folders, scripts_of
from busdev_runner.checks.running import check_names
from busdev_runner.project.installing import SETUP, script_files
from busdev_runner.settings.project import FILE
from busdev_runner.text import listed
from busdev_runner.workspace import Workspace
from busdev_toolchains import Guess, guess_checks

_MOST_PACKAGES = 50
_SCRIPT = (
    "#!/bin/sh",
    "reports=${BUS_DEV_REPORTS:-$(mktemp -d)}",
    'exec YOUR-TEST-COMMAND "$@"  # With its option to write JUnit XML to "$reports/tests.xml".',
)


class PlannedCheck(NamedTuple):
    name: str
    # The package in which it runs. Empty for the module's own folder.
    folder: str
    is_guessed: bool
    is_test: bool
    # As far as its script shows. Only a run can tell for sure.
    has_report: bool


class Plan(NamedTuple):
    checks: tuple[PlannedCheck, ...]
    # Other packages, whose tests run if the change touches them.
    packages: tuple[str, ...]


def plan_checks(workspace: Workspace) -> Plan:
    from busdev_toolchains.reports import expects_report

    is_guessed = names_no_checks(workspace)
    if is_guessed:
        scripts = {name: text for name, text in guessed_scripts(workspace, noting=False).items() if name != SETUP}
    else:
        scripts = {name: _text_of(script_files(workspace.root, name)) for name in check_names(workspace)}
    checks = []
    for name, text in scripts.items():
        folder = folder_of(text) if is_guessed else ""
        has_report = is_test(name) and expects_report(workspace.root / folder, text)
        checks.append(PlannedCheck(name, folder, is_guessed, is_test(name), has_report))
    others = tested_packages(workspace) if is_guessed else ()
    return Plan(tuple(checks), tuple(folder for folder in others if all(one.folder != folder for one in checks)))


def names_no_checks(workspace: Workspace) -> bool:
    return workspace.settings.checks is None and not check_names(workspace)


def guessed_scripts(workspace: Workspace, *, noting: bool = True) -> dict[str, str]:
    """By name. In a monorepo they are those of the package that the user is in."""
    if not names_no_checks(workspace):
        return {}
    folders = [folder for folder in (workspace.cwd, *workspace.cwd.parents) if folder.is_relative_to(workspace.root)]
    guesses = {folder: guess_checks(folder, path=workspace.env.get("PATH")) for folder in folders or [workspace.root]}
    folder = max(guesses, key=lambda folder: _worth(guesses[folder]))
    guess = guesses[folder]
    for note in guess.notes if noting else ():
        workspace.note(note)
    setup = [guess.setup] if guess.checks and guess.setup and not workspace.settings.worktree.setup else []
    package = "/".join(folder.relative_to(workspace.root).parts)
    return {action.name: run_in(package, action.text) for action in (*guess.checks, *setup)}


def tested_packages(workspace: Workspace) -> tuple[str, ...]:
    """Of the first packages below the module's folder, those that have a test."""
    paths = os.fsdecode(workspace.repo.git("ls-files", "-z", "--", f":(literal){workspace.scope or '.'}")).split("\0")
    folders = sorted(package_folders(map(workspace.from_repo, paths)) - {""})[:_MOST_PACKAGES]
    return tuple(folder for folder in folders if any(map(is_test, scripts_of(workspace, folder))))


def how_to_add(workspace: Workspace, name: str = "test") -> str:
    """The hint for a project with no test, or a test with no report."""
    lines = "".join(f"\n    {line}" for line in _SCRIPT)
    guessed = guessed_scripts(workspace, noting=False)
    package = folder_of(guessed.get(name, ""))
    steps = []
    if package:
        # A script at the top would replace the checks of every package.
        steps.append(f"run `cd {shlex.quote(str(workspace.root / package))} && mkdir -p .bus/dev`")
    is_here = package or workspace.cwd == workspace.root
    place = "" if is_here else f", which runs in {workspace.root}"
    if is_here and (others := [other for other in guessed if other != name]):
        steps.append(f"run `bus-dev adopt` to keep the guessed {listed(others)}")
    steps.append(f"fill in this script{place}, and give it to `bus-dev script set {name} < FILE`")
    named = workspace.settings.checks
    if package:
        steps.append("commit it")
    elif named is not None and name not in named:
        steps.append(f"add it to `checks` in {FILE}")
    elif names_no_checks(workspace) and (packages := tested_packages(workspace)):
        steps.append(f"have it run the tests of {listed(packages)} too, since it replaces their checks")
    return f"{'; '.join(steps)}:{lines}"


def _worth(guess: Guess) -> tuple[bool, bool]:
    return any(action.name == "test" for action in guess.checks), bool(guess.checks)


def _text_of(files: list[Path]) -> str:
    return "\n".join(file.read_text(errors="replace") for file in files if file.is_file())
