"""In a monorepo that names no checks, a change gets those of each package that it touches.

Which folders are packages, and what their checks are, is read from the start of the change and never from the change.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Collection, Iterable
from dataclasses import replace
from fnmatch import translate
from pathlib import Path, PurePosixPath

import busdev_gitops as gitops
import busdev_tasks as tasks
from busdev_runner.checks.baseline import baseline_of
from busdev_runner.checks.on_commit import CleanChecks, OnCommit
from busdev_runner.checks.package_scripts import calling, folder_of, in_turn, name_in, run_in
from busdev_runner.checks.running import DEFAULT_CHECKS, check_names
from busdev_runner.errors import UsageError
from busdev_runner.project.installing import SETUP
from busdev_runner.settings.project import read_settings
from busdev_runner.text import one_line
from busdev_runner.workspace import Workspace

# Beside the manifests of the toolchains.
_SIGNS = ("Makefile", "justfile", "Taskfile.yml", "requirements.txt", "pytest.ini", "tox.ini")
# The manifests in there are data.
_SAMPLES = re.compile(r"(^|/)(__fixtures__|fixtures?|node_modules|testdata|third_party|vendor)/")
# The kind of fact that holds a package's scripts, by run, commit and folder.
_FOUND = "package-checks"


def with_touched_packages(workspace: Workspace, start: str | None, commit: str) -> Workspace:
    """The workspace with the checks for the change from `start` to `commit`. Asking again changes nothing."""
    if not (workspace.checks_packages and start):
        return workspace
    old, new = (gitops.CommitFiles(workspace.repo, end, workspace.scope) for end in (start, commit))
    changed = old.differences(new)
    packages = package_folders(old)
    # One that is gone has nothing to run. Its deleted tests are suppressions.
    left = {folder for path in new for folder in _folders_above(path)}
    chains = {tuple(folder for folder in _folders_above(path) if folder in packages & left) for path in changed}
    with CleanChecks(workspace).on(old.commit) as base:
        # The outer ones first, since their tests may include those of the inner ones.
        for chain in sorted(chains, key=lambda chain: (len(chain), chain)):
            workspace = _with_nearest_tests(workspace, base, chain)
    return workspace


def unrun_packages(
    workspace: Workspace, files: Iterable[str], changed: Iterable[str], reported: Collection[str]
) -> list[str]:
    """The changed packages that have tests, of which none ran: they are new, or cannot start on the base.

    `workspace` holds the change, with the checks of `with_touched_packages`. `reported` are the files of their tests.
    """
    if not workspace.checks_packages:
        return []
    packages = package_folders(files)
    tests = {name: folder_of(text) for name, text in workspace.guessed.items() if is_test(name)}
    run = {tests.get(name, "") for name in filter(is_test, check_names(workspace))}
    # Of a plain `test` that was left out, the user was told before the work began.
    found = {folder for name, folder in tests.items() if name != "test"}
    unrun = set()
    for chain in {tuple(folder for folder in _folders_above(path) if folder in packages) for path in changed}:
        for folder in chain:
            if folder in run or any(file.startswith(f"{folder}/") for file in reported):
                break
            if folder in found or (folder and any(map(is_test, scripts_of(workspace, folder)))):
                unrun.add(folder)
                break
    return sorted(unrun)


def package_folders(paths: Iterable[str]) -> set[str]:
    """The folders that may have checks of their own. The top one is ""."""
    from busdev_toolchains import toolchains

    names = [*_SIGNS, *(name for toolchain in toolchains().values() for name in toolchain.PROJECT_FILES)]
    sign = re.compile("|".join(map(translate, names)))
    folders = set()
    for path in paths:
        folder, _, name = path.rpartition("/")
        module, is_rule, _ = path.partition("/.bus/dev/")
        if (is_rule or sign.match(name)) and not _SAMPLES.search(path):
            folders.add(module if is_rule else folder)
    return folders


def scripts_of(workspace: Workspace, folder: str) -> dict[str, str]:
    """A package's own checks, or else guessed ones, and its set-up. They run in its folder."""
    from busdev_toolchains import ToolchainError, guess_checks

    root = workspace.root / folder
    try:
        if folder and (own := _own_scripts(root)):
            return own
        guess = guess_checks(root, path=workspace.env.get("PATH"))
    except (ToolchainError, UsageError) as error:
        workspace.warn_once(f"no checks can be found for {folder or 'the top folder'}: {error}")
        return {}
    setup = [guess.setup] if guess.checks and guess.setup else []
    return {action.name: action.text for action in (*guess.checks, *setup)}


def is_test(name: str) -> bool:
    return name != SETUP and not tasks.is_linter(name)


def _own_scripts(root: Path) -> dict[str, str]:
    named = read_settings(root, None).checks
    paths = {name: f".bus/dev/{name}.sh" for name in (*(named or DEFAULT_CHECKS), SETUP)}
    texts = {name: (root / path).read_bytes() for name, path in paths.items() if (root / path).is_file()}
    scripts = {name: calling(paths[name], text.decode(errors="replace")) for name, text in texts.items()}
    return scripts if scripts.keys() - {SETUP} else {}


def _folders_above(path: str) -> list[str]:
    """The nearest first."""
    return ["/".join(folder.parts) for folder in PurePosixPath(path).parents]


def _with_nearest_tests(workspace: Workspace, base: OnCommit, chain: tuple[str, ...]) -> Workspace:
    """Add the checks of the packages around a file, from the nearest one up to the first that is tested."""
    for folder in chain:
        if _is_tested(workspace, base.commit, folder):
            return workspace
        if not any(folder_of(text) == folder for name, text in workspace.guessed.items() if name != SETUP):
            workspace = _with_package(workspace, base, folder)
            if _is_tested(workspace, base.commit, folder):
                return workspace
    if chain and chain[0]:
        workspace.warn_once(f"the change touches {chain[0]}, and no test can be run there")
    return workspace


def _is_tested(workspace: Workspace, start: str, package: str) -> bool:
    """By a check of its own, or by one further up whose report names tests inside it."""
    for name in filter(is_test, check_names(workspace)):
        folder = folder_of(workspace.guessed.get(name, ""))
        if folder == package:
            return True
        if folder in _folders_above(package):
            cases = baseline_of(CleanChecks(workspace), start, shlex.quote(name)).cases
            if any(case.file.startswith(f"{package}/") for case in cases.values()):
                return True
    return False


def _with_package(workspace: Workspace, base: OnCommit, folder: str) -> Workspace:
    found = _scripts_at(workspace, base, folder)
    scripts = {name_in(folder, name): run_in(folder, text) for name, text in found.items() if name != SETUP}
    if not scripts:
        return workspace
    guessed = {**workspace.guessed, **scripts}
    if SETUP in found and not workspace.settings.worktree.setup:
        guessed[SETUP] = in_turn(guessed.get(SETUP, ""), run_in(folder, found[SETUP]))
    workspace = replace(workspace, guessed=guessed)
    clean = CleanChecks(workspace)
    usable = [name for name in scripts if is_usable(clean, base.commit, name)]
    return workspace.with_checks((*check_names(workspace), *usable))


def _scripts_at(workspace: Workspace, base: OnCommit, folder: str) -> dict[str, str]:
    """It takes a checkout, so a run asks once."""
    run = workspace.outer
    key = f"{run and run.id}/{base.commit}/{workspace.in_repo(folder)}"
    found: dict[str, str] | None = run.ledger.fact(_FOUND, key) if run else None
    if found is None:
        found = scripts_of(base.checkout(), folder)
        if run:
            run.ledger.remember(_FOUND, key, found)
    return found


def is_usable(clean: CleanChecks, start: str, name: str) -> bool:
    """One that cannot judge untouched code would only have an agent paid in vain. A timeout stays a failure."""
    result = baseline_of(clean, start, name)
    if not result.exit_code or result.is_explained:
        return True
    why = result.why_blind if is_test(name) else "it fails"
    if why:
        last_line = one_line(result.output.strip().rpartition("\n")[2])
        said = f" ({last_line})" if last_line else ""
        clean.workspace.warn_once(f"the check {name} is left out, since without the change {why}{said}")
    return not why
