"""mise's tasks: those in its settings, and those that are files."""

import re
import shlex
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from busdev_toolchains.data import read_toml, strings, table
from busdev_toolchains.files import read_config
from busdev_toolchains.protocol import Words
from busdev_toolchains.task_runners.protocol import Task, elsewhere, lines_of_named

_FILES = (
    ".config/mise/config.toml",
    ".config/mise.toml",
    ".mise/config.toml",
    "mise/config.toml",
    "mise.toml",
    ".mise.toml",
)
_FOLDERS = (".config/mise/tasks", ".mise/tasks", "mise/tasks", ".mise-tasks", "mise-tasks")
_FILE_NEEDS = re.compile(r"(?m)^# ?\[?MISE\]? +depends *=(.*)")


def task(root: Path, name: str) -> Task | None:
    """Without `--force`, mise passes over a task whose `sources` are unchanged."""
    found = _tasks(root).get(name)
    if found is None:
        return None
    line = shlex.join(["mise", "run", "--force", name])
    forwarding = f'exec {line} -- "$@"\n' if _takes_arguments(found) else ""
    return Task("mise", line, forwarding, "make its `run` a single command")


def task_lines(root: Path, words: Words) -> list[str] | None:
    if words[0] != "mise" or not {"-C", "--cd"}.isdisjoint(words):
        return None
    if words[1:2] in (("exec",), ("x",)) and "--" in words:
        return [shlex.join(words[words.index("--") + 1 :])]
    tasks = _tasks(root)
    return lines_of_named({name: _lines(each, list(tasks)) for name, each in tasks.items()}, words[1:])


def _tasks(root: Path) -> dict[str, dict[str, Any]]:
    found = {}
    for folder in _FOLDERS:
        for path in sorted(each for each in (root / folder).rglob("*") if each.is_file()):
            name = ":".join(path.relative_to(root / folder).with_suffix("").parts).removesuffix(":_default")
            text = read_config(path.parent, path.name) if not path.name.startswith(".") else ""
            needs = re.findall(r"[\w:*-]+", " ".join(_FILE_NEEDS.findall(text)))
            found[name] = {"run": text, "depends": needs}
    for file in _FILES:
        for name, given in table(read_toml(root, file), "tasks").items():
            whole = given if isinstance(given, dict) else {"run": given}
            for each in (name, *strings(whole.get("alias"))):
                found[each] = whole
    return found


def _lines(task: dict[str, Any], names: list[str]) -> list[str]:
    steps = task["run"] if isinstance(task.get("run"), list) else []
    called = [list(step.values()) for step in steps if isinstance(step, dict)]
    patterns = [each.partition(" ")[0] for each in strings([task.get("depends"), task.get("depends_post"), *called], 4)]
    needs = [shlex.join(["mise", "run", name]) for pattern in patterns for name in names if fnmatch(name, pattern)]
    return [*needs, *(elsewhere(line) if "dir" in task else line for line in strings(task.get("run")))]


def _takes_arguments(task: dict[str, Any]) -> bool:
    """mise appends them to the last command, which need not be the one that tests. A script gets them as "$@"."""
    lines = strings(task.get("run"))
    if len(lines) != 1 or "usage" in task or "#USAGE" in lines[0]:
        return False
    line = lines[0].strip()
    return '"$@"' in line if line.startswith("#!") else not re.search(r"[\n;&|#]|\{\{", line)
