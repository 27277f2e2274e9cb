"""`adopt`: script actions for the tools that a project already uses."""

from __future__ import annotations

from dataclasses import asdict

from busdev_prompts import adoptable
from busdev_runner.checks import DEFAULT_CHECKS, check_names
from busdev_runner.definitions import catalog
from busdev_runner.errors import Failure
from busdev_runner.locking import locked
from busdev_runner.result import StepResult
from busdev_runner.settings.project import FILE
from busdev_runner.workspace import Workspace


def adopt(workspace: Workspace) -> StepResult:
    """A name that is already defined is left alone."""
    settings, tokens, found = workspace.settings, catalog(workspace), adoptable(workspace.root)
    with locked(workspace.host, workspace.env, workspace.repo, "adopt"):
        kept = [name for name in DEFAULT_CHECKS if tokens.defines(name)]
        new = [action for action in found if action.name not in kept]
        if not kept and not new:
            hint = "it knows make, pytest, npm, cargo and go; write your own with `bus-dev script set test < FILE`"
            raise Failure(f"adopt found no test or lint tool in {workspace.root}", hint)
        for action in new:
            tokens.write(action.name, ".sh", action.text.encode())
    checks = check_names(workspace)
    for name in DEFAULT_CHECKS:
        if name in kept:
            workspace.note(f"adopt: left {name} alone, since it is already defined")
        if not tokens.defines(name):
            workspace.note(f"adopt: found no {name} tool")
        elif name not in checks:
            why = "it is not a script action" if settings.checks is None else f"`checks` in {FILE} does not name it"
            workspace.warn(f"`bus-dev check` will not run {name}: {why}")
    if new:
        workspace.note("adopt: try them with `bus-dev check`, then commit .bus/dev")
    text = "\n".join(f"wrote .bus/dev/{action.name}.sh ({action.tool}):\n\n{action.text}" for action in new)
    return StepResult(text=text, data={"written": [asdict(action) for action in new], "kept": kept})
