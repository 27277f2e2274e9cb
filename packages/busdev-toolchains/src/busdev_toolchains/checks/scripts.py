"""The text of the scripts."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from busdev_toolchains.protocol import Command
from busdev_toolchains.registry import toolchains
from busdev_toolchains.task_runners.protocol import Task

_INSTALLED = (".venv", "node_modules", "*.lock", "go.sum")
_STRICT = "set -eu\n"


@dataclass(frozen=True)
class ScriptAction:
    """A script for `.bus/dev/NAME.sh`, and the tool that it runs."""

    name: str
    tool: str
    text: str


def direct(name: str, command: Command) -> ScriptAction:
    body = f"exec {command.line}\n"
    if command.selecting:
        body = f'[ "$#" -gt 0 ] || {body}exec {command.selecting}\n'
    return _check(name, command.tool, command.setup + body)


def through_task(name: str, task: Task, native: Command | None) -> ScriptAction:
    """Arguments that the task would not pass on go to `native`, the toolchain's own command."""
    # Dropping them would let a proof pass that names no real test.
    refusal = f"`{task.line}` takes no arguments: {task.remedy}"
    otherwise = f"echo {shlex.quote(refusal)} >&2\nexit 2\n"
    if native:
        otherwise = f"{native.setup}exec {native.selecting or native.line}\n"
    if task.forwarding.endswith('"$@"\n'):
        otherwise = ""
    return _check(name, task.tool, f'[ "$#" -gt 0 ] || exec {task.line}\n{task.forwarding}{otherwise}')


def lint_action(checks: Sequence[ScriptAction]) -> ScriptAction | None:
    """Return `lint`, which runs every linter among `checks`, and fails if any does."""
    linters = [check for check in checks if check.name.startswith("lint-")]
    if not linters:
        return None
    tools = ", ".join(dict.fromkeys(linter.tool for linter in linters))
    bodies = [linter.text.partition(_STRICT)[2] for linter in linters]
    if len(bodies) == 1:
        return _check("lint", tools, bodies[0])
    parts = "".join(f"(\n{body}) || status=$?\n" for body in bodies)
    return _check("lint", tools, f'status=0\n{parts}exit "$status"\n')


def setup_action(root: str | Path) -> ScriptAction | None:
    """Return `worktree-setup`, which installs what the manifests at `root` declare, if there are any."""
    root = Path(root)
    tools = []
    lines = []
    # Such as frontend/ and backend/ under one Makefile.
    parts = sorted({path.parent for name in _INSTALLED for path in root.glob(f"[!.]*/{name}")})
    for toolchain in toolchains().values():
        if command := toolchain.install(root):
            tools.append(command.tool)
            lines.append(command.line)
            continue
        for part in parts:
            if command := toolchain.install(part):
                tools.append(command.tool)
                lines.append(f"(\ncd {shlex.quote(f'./{part.name}')}\n{command.line}\n)")
    if not lines:
        return None
    purpose = "Installs the dependencies in a worktree whose manifests have changed,"
    return _action("worktree-setup", purpose, ", ".join(dict.fromkeys(tools)), "\n".join(lines) + "\n")


def _check(name: str, tool: str, body: str) -> ScriptAction:
    return _action(name, f"Runs this project's {name} check", tool, body)


def _action(name: str, purpose: str, tool: str, body: str) -> ScriptAction:
    return ScriptAction(name, tool, f"#!/bin/sh\n# {purpose} with {tool}.\n{_STRICT}{body}")
