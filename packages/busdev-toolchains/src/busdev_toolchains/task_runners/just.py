"""The recipes of a justfile."""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

from busdev_toolchains.files import read_config
from busdev_toolchains.protocol import Words
from busdev_toolchains.task_runners.protocol import Task, elsewhere, lines_of_named

_TEXT = r"""'[^'\n]*'|"[^"\n]*\""""
_RECIPE = re.compile(
    rf"(?m)^(?P<attributes>(?:\[.*\n){{0,9}})@?(?P<name>[A-Za-z_][\w-]*+)(?P<parameters>(?:{_TEXT}|[^:'\"\n])*+):(?!=)"
    r"(?P<needs>.*)(?P<body>(?:\n(?:[ \t].*|(?=\n)))*)"
)
_VARIABLE = re.compile(rf"(?m)^(?:export +)?([\w-]+) *:= *({_TEXT}) *(?:#.*)?$")
_ALIAS = re.compile(r"(?m)^alias +([\w-]+) *:= *([\w-]+)")
_IMPORT = re.compile(rf"(?m)^import\?? +({_TEXT})")
_PARAMETER = re.compile(rf"([*+]?)\$?([\w-]+)(?: *= *({_TEXT}|\(.*?\)|\S+))?")
_REFERENCE = re.compile(r"\{\{ *([\w-]+) *\}\}")
_QUOTING = """
# just pastes arguments into a shell line, so each is quoted for that shell.
for arg do
  shift
  set -- "$@" "'$(printf '%s\\n' "$arg" | sed "s/'/'\\\\\\\\''/g")'"
done
"""


class _Recipe(NamedTuple):
    lines: list[str]
    needs_arguments: bool
    # Shell lines that prepare "$@" for it, or None if it would not pass them on as they are.
    preparing: str | None


def task(root: Path, name: str) -> Task | None:
    recipe = _recipes(root).get(name)
    if not recipe or recipe.needs_arguments:
        return None
    line = shlex.join(["just", name])
    forwarding = "" if recipe.preparing is None else f'{recipe.preparing}exec {line} "$@"\n'
    return Task("just", line, forwarding, "give it *args, and add {{args}} to its command")


def task_lines(root: Path, words: Words) -> list[str] | None:
    if words[0] != "just" or not {"-f", "--justfile"}.isdisjoint(words):
        return None
    tasks = {name: recipe.lines for name, recipe in _recipes(root).items()}
    return lines_of_named(tasks, words[1:] or tuple(tasks)[:1])


def _recipes(root: Path) -> dict[str, _Recipe]:
    text = read_config(root, "justfile", "Justfile", "JUSTFILE", ".justfile")
    text = "\n".join([text, *(read_config(root, name[1:-1]) for name in _IMPORT.findall(text))]).replace("\\\n", " ")
    values = {name: value[1:-1] for name, value in _VARIABLE.findall(text)}
    found = {
        each["name"]: _recipe(each, values) for each in _RECIPE.finditer(text) if "[windows]" not in each["attributes"]
    }
    return found | {alias: found[name] for alias, name in _ALIAS.findall(text) if name in found}


def _recipe(found: re.Match[str], values: dict[str, str]) -> _Recipe:
    parameters = _PARAMETER.findall(found["parameters"])
    values = values | {name: default.strip("'\"") for _, name, default in parameters}
    body = _REFERENCE.sub(lambda each: values.get(each[1], each[0])[:500], found["body"])
    commands = [line.strip().lstrip("@") for line in body.splitlines()]
    script = "\n".join(f"{line.lstrip('-@')} || true" if line.startswith("-") else line for line in commands)
    if "working-directory" in found["attributes"]:
        script = elsewhere(script)
    needs = re.findall(r"[\w-]+", re.sub(rf"{_TEXT}|#.*", "", found["needs"]))
    needs_arguments = any(sign != "*" and not default for sign, _, default in parameters)
    return _Recipe(
        [*(f"just {name}" for name in needs), script], needs_arguments, _preparing(parameters, found["body"])
    )


def _preparing(parameters: list[tuple[str, str, str]], body: str) -> str | None:
    if len(parameters) != 1 or not parameters[0][0]:
        return None
    if re.search(rf"\{{\{{ *{parameters[0][1]} *\}}\}}", re.sub(_TEXT, "", body)):
        return _QUOTING
    return "" if '"$@"' in body else None
