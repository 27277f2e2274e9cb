"""The tasks of a Taskfile."""

import re
import shlex
from pathlib import Path
from typing import Any

from busdev_toolchains.data import read_yaml, table
from busdev_toolchains.protocol import Words
from busdev_toolchains.task_runners.protocol import Task, elsewhere, lines_of_named

_FILES = [
    f"{name}{dist}.{end}" for dist in ("", ".dist") for end in ("yml", "yaml") for name in ("Taskfile", "taskfile")
]
_REFERENCE = re.compile(r"\{\{ *\.(\w+) *\}\}")
_ARGUMENTS = re.compile(r"(?<!['\"])\{\{ *\.CLI_ARGS\b")


def task(root: Path, name: str) -> Task | None:
    """Without `--force`, Task passes over a task whose `sources` are unchanged, and notes them in the project."""
    found = _tasks(read_yaml(root, *_FILES)).get(name)
    if found is None:
        return None
    line = shlex.join(["task", "--force", "--exit-code", name])
    forwards = any(_ARGUMENTS.search(str(step.get("cmd"))) for step in _steps(found))
    return Task("task", line, f'exec {line} -- "$@"\n' if forwards else "", "add {{.CLI_ARGS}} to its command")


def task_lines(root: Path, words: Words) -> list[str] | None:
    if words[0] != "task" or not {"-d", "--dir", "-t", "--taskfile"}.isdisjoint(words):
        return None
    settings = read_yaml(root, *_FILES)
    tasks = {name: _lines(each, table(settings, "vars")) for name, each in _tasks(settings).items()}
    return lines_of_named(tasks, words[1:] or ("default",))


def _tasks(settings: dict[Any, Any]) -> dict[str, dict[Any, Any]]:
    """By name and alias. A task may be written as one command, or as a list of them."""
    found = {}
    for name, given in table(settings, "tasks").items():
        whole = given if isinstance(given, dict) else {"cmds": given}
        for each in (name, *_listed(whole.get("aliases"))):
            found[str(each)] = whole
    return found


def _steps(task: dict[Any, Any]) -> list[dict[Any, Any]]:
    needs = [each if isinstance(each, dict) else {"task": each} for each in _listed(task.get("deps"))]
    commands = _listed(task.get("cmds") or task.get("cmd"))
    return [*needs, *(each if isinstance(each, dict) else {"cmd": each} for each in commands)]


def _lines(task: dict[Any, Any], variables: dict[Any, Any]) -> list[str]:
    values = {name: value for name, value in (variables | table(task, "vars")).items() if isinstance(value, str)}
    values["CLI_ARGS"] = ""
    lines = []
    for step in _steps(task):
        if "task" in step:
            lines.append(shlex.join(["task", str(step["task"])]))
        elif isinstance(step.get("cmd"), str):
            line = _REFERENCE.sub(lambda found: values.get(found[1], found[0])[:500], step["cmd"])
            is_special = "dir" in task or task.get("ignore_error") or step.get("ignore_error")
            lines.append(elsewhere(line) if is_special else line)
    return lines


def _listed(value: object) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]
