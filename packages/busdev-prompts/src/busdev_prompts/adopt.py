"""`test` and `lint` script actions for the tools that a project already uses."""

import re
from dataclasses import dataclass
from pathlib import Path

from busdev_prompts.rendering import render
from busdev_prompts.toolchains import Command, native_commands, read_config

_SCRIPTS = Path(__file__).parent / "scripts"


@dataclass(frozen=True)
class ScriptAction:
    """A script for `.bus/dev/NAME.sh`, and the tool that it runs."""

    name: str
    tool: str
    text: str


def adoptable(root: str | Path) -> tuple[ScriptAction, ...]:
    """Return whichever of `test` and `lint` the project at `root` has a tool for. A make target comes first."""
    root = Path(root)
    makefile = read_config(root, "GNUmakefile", "Makefile", "makefile")
    native = native_commands(root)
    actions = []
    for name in ("test", "lint"):
        command = native.get(name)
        if re.search(rf"^([\w.-]+ +)*{name}( +[\w.-]+)* *::?(?![:=])", makefile, re.MULTILINE):
            actions.append(_action(name, "make", _through_make(name, command)))
        elif command:
            actions.append(_action(name, command.tool, _direct(command)))
    return tuple(actions)


def _action(name: str, tool: str, body: str) -> ScriptAction:
    return ScriptAction(name, tool, f"#!/bin/sh\n# Runs this project's {name} check with {tool}.\nset -eu\n{body}")


def _through_make(name: str, native: Command | None) -> str:
    # Dropping the arguments would let a proof pass that names no real test.
    refusal = f'echo "the {name} target takes no arguments: add \\$(ARGS) to its command" >&2\n    return 2'
    otherwise = f"{native.setup}{native.line}".replace("\n", "\n    ") if native else refusal
    script = _part("make", NAME=name, OTHERWISE=otherwise)
    return script + (_guarded('run "$@"', native) if native and native.empty else 'run "$@"\n')


def _direct(command: Command) -> str:
    if not command.empty:
        return f"{command.setup}exec {command.line}\n"
    return f'[ "$#" -gt 0 ] || exec {command.line}\n' + _guarded(command.line, command)


def _guarded(line: str, tool: Command) -> str:
    return _part("selection", COMMAND=line, RESULT=tool.result, EMPTY=tool.empty)


def _part(name: str, **values: str) -> str:
    return render((_SCRIPTS / f"{name}.sh.in").read_text(encoding="utf-8"), values, source=name)
