"""`adopt`: script actions for the tools that a project already uses."""

import shutil
from dataclasses import asdict
from typing import Annotated

import busdev_toolchains
from busdev_prompts import forge_actions, skill_files
from busdev_runner.checks.running import DEFAULT_CHECKS, check_names
from busdev_runner.declaration import Word, command, switch
from busdev_runner.errors import Failure, UsageError
from busdev_runner.files import write_atomic
from busdev_runner.project.definitions import catalog
from busdev_runner.project.installing import SETUP
from busdev_runner.result import StepResult
from busdev_runner.runs.locking import locked
from busdev_runner.settings.project import FILE
from busdev_runner.workspace import Workspace


@command("adopt", "bus-dev adopt && bus-dev check", "bus-dev adopt --forge github")
def adopt(
    workspace: Workspace,
    *,
    forge: Annotated[str | None, Word("github|gitlab", "Also write `issue`, `open-pr` and `feedback`.")] = None,
    skill: Annotated[bool, switch("Write only a skill that teaches bus-dev to your coding agent.")] = False,
) -> StepResult:
    """Write `test` and `lint` script actions for the project's own tools, such as make, pytest, npm, cargo or go.

    Each is shown as it is written. A name that is already defined is left alone.
    """
    if skill:
        if forge is not None:
            raise UsageError("--skill writes the skill alone", "run `bus-dev adopt --forge` by itself")
        return _write_skill(workspace)
    forge_scripts = forge_actions(forge) if forge is not None else ()
    for_forge = [busdev_toolchains.ScriptAction(**asdict(script)) for script in forge_scripts]
    workspace = _package_around(workspace)
    settings, tokens = workspace.settings, catalog(workspace)
    guess = busdev_toolchains.guess_checks(workspace.root, path=workspace.env.get("PATH"))
    found = [action for action in guess.checks if action.name == "test"]
    if lint := busdev_toolchains.lint_action(guess.checks):
        found.append(lint)
    for note in guess.notes:
        workspace.note(f"adopt: {note}")
    with locked(workspace.host, workspace.env, workspace.repo, "adopt"):
        kept = [name for name in (*DEFAULT_CHECKS, *(one.name for one in for_forge)) if tokens.defines(name)]
        new = [action for action in (*found, *for_forge) if action.name not in kept]
        if not kept and not new:
            hint = "write your own with `bus-dev script set test < FILE`"
            raise Failure(f"adopt found no test or lint tool in {workspace.root}", hint)
        if not settings.worktree.setup and not tokens.defines(SETUP) and guess.setup:
            new.append(guess.setup)
        for action in new:
            tokens.write(action.name, ".sh", action.text.encode())
    checks = check_names(workspace)
    for name in kept:
        workspace.note(f"adopt: left {name} alone, since it is already defined")
    for name in DEFAULT_CHECKS:
        if not tokens.defines(name):
            workspace.note(f"adopt: found no {name} tool")
        elif name not in checks:
            why = "it is not a script action" if settings.checks is None else f"`checks` in {FILE} does not name it"
            workspace.warn(f"`bus-dev check` will not run {name}: {why}")
    if new:
        workspace.note("adopt: try them with `bus-dev check`, then commit .bus/dev")
    if for_forge and not shutil.which(tool := for_forge[0].tool, path=workspace.env.get("PATH", "")):
        workspace.warn(f"{tool} is not on PATH", f"install it, then run `{tool} auth login`")
    if for_forge and for_forge[0].tool == "glab" and not shutil.which("jq", path=workspace.env.get("PATH", "")):
        workspace.warn("jq is not on PATH", "install it, since the scripts read glab's answers with it")
    if any(action.name == "open-pr" for action in new):
        workspace.note(f"adopt: to push each delivered branch, add `publish: open-pr` to {FILE}")
    text = "\n".join(f"wrote .bus/dev/{action.name}.sh ({action.tool}):\n\n{action.text}" for action in new)
    return StepResult(text=text, data={"written": [asdict(action) for action in new], "kept": kept})


def _write_skill(workspace: Workspace) -> StepResult:
    root = workspace.repo.root
    written, kept = [], []
    for name, text in skill_files().items():
        if not (root / name).resolve().is_relative_to(root):
            workspace.warn(f"{name} is not written, since a link leads it out of the repository")
        elif (root / name).exists():
            kept.append(name)
            workspace.note(f"adopt: left {name} alone; delete it to get this version's")
        else:
            write_atomic(root / name, text)
            written.append(name)
    return StepResult(text="\n".join(f"wrote {name}" for name in written), data={"written": written, "kept": kept})


def _package_around(workspace: Workspace) -> Workspace:
    """In a monorepo, the package that the user is in becomes a module."""
    manifests = [name for each in busdev_toolchains.toolchains().values() for name in each.PROJECT_FILES]
    for folder in (workspace.cwd, *workspace.cwd.parents):
        if workspace.root in folder.parents and any((folder / name).is_file() for name in manifests):
            workspace.note(f"adopt: {folder.relative_to(workspace.repo.root)} becomes a module of its own")
            return workspace.module_at(folder)
    return workspace
