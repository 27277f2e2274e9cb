"""The recipes of a Makefile. It is read, not run: even `make -n` runs some lines."""

import re
import shlex
from pathlib import Path

from busdev_toolchains.files import read_config
from busdev_toolchains.protocol import Words
from busdev_toolchains.task_runners.protocol import Task, lines_of_named

_RULE = re.compile(r"(?m)^([^\s:=#][^:=#\n]*)::?(?![:=])([^\n]*)((?:\n(?:\t[^\n]*|#[^\n]*|(?=\n)))*)")
_VARIABLE = re.compile(r"(?m)^(?:export +)?(\w+) *[:?]*= *([^#\n]*)")
_REFERENCE = re.compile(r"\$[({](\w+)[)}]")
_DEEPEST_VARIABLE = 3


def task(root: Path, name: str) -> Task | None:
    if name not in _recipes(root):
        return None
    template = Path(__file__).with_name("make.sh.in").read_text(encoding="utf-8")
    forwarding = template.replace("{{NAME}}", shlex.quote(name))
    return Task("make", shlex.join(["make", name]), forwarding, "add $(ARGS) to its command")


def _recipes(root: Path) -> dict[str, list[str]]:
    """Return each target's shell lines. A prerequisite that is a target is given as a call of make."""
    text = read_config(root, "GNUmakefile", "Makefile", "makefile").replace("\\\n", " ")
    values = {"MAKE": "make", "ARGS": ""} | {name: value.strip() for name, value in _VARIABLE.findall(text)}
    for _ in range(_DEEPEST_VARIABLE):
        text = _REFERENCE.sub(lambda found: values.get(found[1], found[0])[:500], text)
    rules = _RULE.findall(text)
    found: dict[str, list[str]] = {name: [] for names, _, _ in rules for name in names.split()}
    for names, heading, body in rules:
        needs, _, inline = heading.partition("#")[0].partition(";")
        lines = [f"make {name}" for name in needs.split() if name in found]
        for line in (inline, *body.splitlines()):
            command = line.lstrip("\t @+")
            lines.append(f"{command.lstrip('-@')} || true" if command.startswith("-") else command)
        for name in names.split():
            found[name] += lines
    return found


def task_lines(root: Path, words: Words) -> list[str] | None:
    """Return the lines that a call of make runs."""
    if words[0] != "make" or "-C" in words or "-f" in words:
        return None
    return lines_of_named(_recipes(root), words[1:])
