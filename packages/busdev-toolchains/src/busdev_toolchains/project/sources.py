"""The commands in CI workflows, tox and nox files and pre-commit settings."""

import ast
import configparser
import re
import shlex
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from busdev_toolchains.errors import ToolchainError
from busdev_toolchains.files import read_config
from busdev_toolchains.words import Said, commands_in

_CHECKING_EVENTS = {"push", "pull_request", "pull_request_target", "merge_group", "workflow_call"}
_CHECKING_ACTION = re.compile(r"lint|ruff|clippy|black|mypy|pyright|check(?!out)|fmt", re.IGNORECASE)
_POSITIONAL = re.compile(r"\{posargs(?::([^{}]*))?\}")
_TOX_ELSEWHERE = {"changedir", "change_dir", "ignore_outcome"}
_HOOKS = ".pre-commit-config.yaml"
_FIXING = ("--fix", "--exit-non-zero-on-fix", "--show-fixes", "--unsafe-fixes", "--write")


class Sources:
    """Reads one project. A file that cannot be understood gives a note, since the checks do not depend on it."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.notes: list[str] = []

    def ci(self) -> Iterator[Said]:
        for file in sorted(self._root.glob(".github/workflows/*.y*ml")):
            yield from self._github(file.relative_to(self._root).as_posix())
        for name, job in self._yaml(".gitlab-ci.yml").items():
            if isinstance(job, dict) and not str(name).startswith("."):
                script = "\n".join(_strings([job.get("before_script"), job.get("script")]))
                yield from commands_in(".gitlab-ci.yml", script, is_plain=not job.get("allow_failure"))

    def tox(self) -> Iterator[Said]:
        settings = configparser.ConfigParser(interpolation=None, strict=False)
        try:
            settings.read_string(read_config(self._root, "tox.ini"))
        except (configparser.Error, ToolchainError):
            self.notes.append("tox.ini was not read: it is not valid INI text")
            return
        for name in settings.sections():
            if name.startswith("testenv"):
                section = settings[name]
                script = _POSITIONAL.sub(lambda found: found[1] or "", section.get("commands", ""))
                script = script.replace("{envpython}", "python").replace("{toxinidir}", ".")
                is_plain = _TOX_ELSEWHERE.isdisjoint(section)
                yield from commands_in("tox.ini", script, is_plain=is_plain)

    def tox_tables(self) -> Iterator[Said]:
        """tox's settings in TOML, where each command is a list of words."""
        for name in ("tox.toml", "pyproject.toml"):
            try:
                settings = tomllib.loads(read_config(self._root, name))
            except (tomllib.TOMLDecodeError, ToolchainError):
                self.notes.append(f"{name} was not read: it is not valid TOML")
                continue
            if name == "pyproject.toml":
                settings = _table(_table(settings.get("tool")).get("tox"))
            for table in _tables([settings.get("env_run_base"), *_table(settings.get("env")).values()]):
                commands = table.get("commands")
                for command in commands if isinstance(commands, list) else ():
                    if words := tuple(_tox_words(command)):
                        is_plain = _TOX_ELSEWHERE.isdisjoint(table) and "{" not in "".join(words)
                        yield Said(name, words, is_plain)

    def nox(self) -> Iterator[Said]:
        try:
            tree = ast.parse(read_config(self._root, "noxfile.py"))
        except (SyntaxError, ValueError, ToolchainError):
            self.notes.append("noxfile.py was not read: it is not valid Python")
            return
        for node in ast.walk(tree):
            if isinstance(node, ast.Call) and ast.unparse(node.func) == "session.run":
                given = [each for each in node.args if ast.unparse(each) != "*session.posargs"]
                words = tuple(str(each.value) for each in given if isinstance(each, ast.Constant))
                if words:
                    yield Said("noxfile.py", words, len(words) == len(given))

    def pre_commit(self, known: Mapping[str, str]) -> Iterator[Said]:
        """`known` has the command that checks what a hook does, by the hook's id."""
        settings = self._yaml(_HOOKS)
        for repository in _tables(settings.get("repos")):
            for hook in _tables(repository.get("hooks")):
                arguments = shlex.join(word for word in _strings(hook.get("args")) if word not in _FIXING)
                is_plain = "manual" not in _strings(hook.get("stages"))
                if hook.get("pass_filenames") is False and "entry" in hook:
                    yield from commands_in(_HOOKS, f"{hook['entry']} {arguments}", is_plain=is_plain)
                elif command := known.get(str(hook.get("id"))):
                    is_narrowed = any(key in table for key in ("files", "exclude") for table in (hook, settings))
                    yield from commands_in(_HOOKS, f"{command} {arguments}", is_plain=is_plain and not is_narrowed)

    def _github(self, name: str) -> Iterator[Said]:
        workflow = self._yaml(name)
        events = workflow.get("on", "push")
        if isinstance(events, dict) and set(_table(events.get("push"))) == {"tags"}:
            events = [event for event in events if event != "push"]  # That makes a release.
        if _CHECKING_EVENTS.isdisjoint(events if isinstance(events, dict) else _strings(events)):
            return
        for job in _tables(list(_table(workflow.get("jobs")).values())):
            for step in _tables(job.get("steps")):
                levels = [step, *(_table(_table(each.get("defaults")).get("run")) for each in (job, workflow))]
                folder = next((each["working-directory"] for each in levels if "working-directory" in each), ".")
                may_fail = step.get("continue-on-error") or job.get("continue-on-error")
                yield from commands_in(
                    name, str(step.get("run") or ""), is_plain=folder in (".", "./") and not may_fail
                )
                action = str(step.get("uses", "")).partition("@")[0]
                if _CHECKING_ACTION.search(action):
                    yield Said(name, (action,), False)

    def _yaml(self, name: str) -> dict[Any, Any]:
        if not (self._root / name).is_file():
            return {}
        from ruamel.yaml import YAML
        from ruamel.yaml.error import YAMLError

        try:
            # This loader leaves a tag that it does not know, such as GitLab's !reference, as data.
            return _table(YAML(typ="rt").load(read_config(self._root, name)))
        except (YAMLError, ValueError, RecursionError, ToolchainError):
            self.notes.append(f"{name} was not read: it is not valid YAML")
            return {}


def _tox_words(command: object) -> list[str]:
    """A table among the words stands for the user's arguments, and may have a default."""
    parts = command if isinstance(command, list) else []
    return _strings([part.get("default") if isinstance(part, dict) else part for part in parts])


def _table(value: object) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {}


def _tables(value: object) -> list[dict[Any, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _strings(value: object, depth: int = 3) -> list[str]:
    if isinstance(value, list) and depth:
        return [text for each in value for text in _strings(each, depth - 1)]
    return [str(value)] if isinstance(value, str | int) else []
