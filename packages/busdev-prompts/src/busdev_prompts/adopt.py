"""Script actions for the tools that a project already uses: `test`, `lint` and `worktree-setup`."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from busdev_prompts.errors import PromptError
from busdev_prompts.rendering import render
from busdev_prompts.toolchains.base import Command, Summary, read_config

_SCRIPTS = Path(__file__).parent / "scripts"
_FORGES = {"github": "gh", "gitlab": "glab"}
_INSTALLED = (".venv", "node_modules", "uv.lock", "poetry.lock", "go.sum", "Cargo.lock")


@dataclass(frozen=True)
class ScriptAction:
    """A script for `.bus/dev/NAME.sh`, and the tool that it runs."""

    name: str
    tool: str
    text: str


def adoptable(root: str | Path, *, path: str | None = None) -> tuple[ScriptAction, ...]:
    """Return whichever of `test` and `lint` the project at `root` has a tool for. A make target comes first.

    Given the `path` on which programs are looked for, it leaves out a linter that could not run.
    """
    from busdev_prompts.toolchains import TOOLCHAINS

    root = Path(root)
    makefile = read_config(root, "GNUmakefile", "Makefile", "makefile")
    native = {name: command for each in TOOLCHAINS for name, command in each.checks(root, path).items()}
    # A target may run any of them.
    any_summary = Summary(*map("|".join, zip(*(each.SUMMARY for each in TOOLCHAINS), strict=True)))
    actions = []
    for name in ("test", "lint"):
        command, purpose = native.get(name), f"Runs this project's {name} check"
        if re.search(rf"^([\w.-]+ +)*{name}( +[\w.-]+)* *::?(?![:=])", makefile, re.MULTILINE):
            # A refusal goes to descriptor 3, which stays standard error while the tool's output is collected.
            run = 'run "$@"' if command else 'run "$@" 3>&2'
            ending = _guarded(run, any_summary) if name == "test" else f"{run}\n"
            actions.append(_action(name, purpose, "make", _through_make(name, command) + ending))
        elif command:
            actions.append(_action(name, purpose, command.tool, _direct(command)))
    return tuple(actions)


def setup_action(root: str | Path) -> ScriptAction | None:
    """Return `worktree-setup`, which installs what the manifests at `root` declare, if there are any."""
    from busdev_prompts.toolchains import TOOLCHAINS

    root, tools, lines = Path(root), [], []
    # Such as frontend/ and backend/ under one Makefile.
    parts = sorted({path.parent for name in _INSTALLED for path in root.glob(f"[!.]*/{name}")})
    for toolchain in TOOLCHAINS:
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


def forge_actions(forge: str) -> tuple[ScriptAction, ...]:
    """Return `issue`, which prints an issue, and `open-pr`, which publishes a branch, for github or gitlab."""
    if (tool := _FORGES.get(forge := forge.strip().lower())) is None:
        raise PromptError(f'"{forge}" is not a forge', hint=f"use {' or '.join(_FORGES)}")
    return tuple(ScriptAction(name, tool, _part(f"{forge}/{name}")) for name in ("issue", "open-pr"))


def _action(name: str, purpose: str, tool: str, body: str) -> ScriptAction:
    return ScriptAction(name, tool, f"#!/bin/sh\n# {purpose} with {tool}.\nset -eu\n{body}")


def _through_make(name: str, native: Command | None) -> str:
    # Dropping the arguments would let a proof pass that names no real test.
    refusal = f'echo "the {name} target takes no arguments: add \\$(ARGS) to its command" >&3\n    return 2'
    otherwise = f"{native.setup}{native.selecting or native.line}".replace("\n", "\n    ") if native else refusal
    return _part("make", NAME=name, OTHERWISE=otherwise)


def _direct(command: Command) -> str:
    if not command.summary:
        return f"{command.setup}exec {command.line}\n"
    guarded = _guarded(command.selecting or command.line, command.summary)
    return f'{command.setup}[ "$#" -gt 0 ] || exec {command.line}\n{guarded}'


def _guarded(line: str, summary: Summary) -> str:
    from busdev_prompts.toolchains import node

    named = _part("node-selection") if node.SUMMARY.result in summary.result else ""
    return _part("selection", COMMAND=line, RESULT=summary.result, EMPTY=summary.empty) + named


def _part(name: str, **values: str) -> str:
    return render((_SCRIPTS / f"{name}.sh.in").read_text(encoding="utf-8"), values, source=name)
