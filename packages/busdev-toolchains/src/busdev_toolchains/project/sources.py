"""The commands in CI's files and pre-commit's settings."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from busdev_toolchains.data import read_yaml, strings, table, tables
from busdev_toolchains.errors import ToolchainError
from busdev_toolchains.registry import toolchains
from busdev_toolchains.words import Said, commands_in

_CHECKING_EVENTS = {"push", "pull_request", "pull_request_target", "merge_group", "workflow_call"}
_CHECKING_ACTION = re.compile(r"lint|ruff|clippy|black|mypy|pyright|check(?!out)|fmt", re.IGNORECASE)
_MATRIX_VALUE = re.compile(r"\$\{\{ *matrix\.([\w-]+) *\}\}")
_HOOKS = ".pre-commit-config.yaml"
_FIXING = ("--fix", "--exit-non-zero-on-fix", "--show-fixes", "--unsafe-fixes", "--write")


class Sources:
    """Reads the files at `root`. One that cannot be understood gives a note, since the checks do not depend on it."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.notes: list[str] = []

    def ci(self) -> Iterator[Said]:
        for file in sorted(self._root.glob(".github/workflows/*.y*ml")):
            yield from self._github(file.relative_to(self._root).as_posix())
        for name, job in self._yaml(".gitlab-ci.yml").items():
            if isinstance(job, dict) and not str(name).startswith("."):
                script = "\n".join(strings([job.get("before_script"), job.get("script")]))
                yield from commands_in(".gitlab-ci.yml", script, is_plain=not job.get("allow_failure"))
        yield from self._circle(".circleci/config.yml")

    def declared(self) -> Iterator[Said]:
        """What the toolchains find in files of their own, such as tox.ini."""
        for toolchain in toolchains().values():
            try:
                for source, line in toolchain.declared_lines(self._root):
                    yield from commands_in(source, line)
            except ToolchainError as error:
                self.notes.append(f"some commands were not read: {error}")

    def pre_commit(self) -> Iterator[Said]:
        linters = [linter for each in toolchains().values() for linter in each.LINTERS]
        known = {name: line for linter in linters for name, line in linter.hooks.items()}
        settings = self._yaml(_HOOKS)
        for repository in tables(settings.get("repos")):
            for hook in tables(repository.get("hooks")):
                arguments = shlex.join(word for word in strings(hook.get("args")) if word not in _FIXING)
                is_plain = "manual" not in strings(hook.get("stages"))
                if hook.get("pass_filenames") is False and "entry" in hook:
                    yield from commands_in(_HOOKS, f"{hook['entry']} {arguments}", is_plain=is_plain)
                elif command := known.get(str(hook.get("id"))):
                    is_narrowed = any(key in each for key in ("files", "exclude") for each in (hook, settings))
                    yield from commands_in(_HOOKS, f"{command} {arguments}", is_plain=is_plain and not is_narrowed)

    def _github(self, name: str) -> Iterator[Said]:
        workflow = self._yaml(name)
        events = workflow.get("on", "push")
        if isinstance(events, dict) and set(table(events, "push")) == {"tags"}:
            events = [event for event in events if event != "push"]  # That makes a release.
        if _CHECKING_EVENTS.isdisjoint(events if isinstance(events, dict) else strings(events)):
            return
        for job in tables(list(table(workflow, "jobs").values())):
            for step in tables(job.get("steps")):
                levels = [step, table(job, "defaults", "run"), table(workflow, "defaults", "run")]
                given = next((each["working-directory"] for each in levels if "working-directory" in each), ".")
                may_fail = step.get("continue-on-error") or job.get("continue-on-error")
                for folder in _folders(str(given), table(job, "strategy", "matrix")):
                    yield from commands_in(name, str(step.get("run") or ""), is_plain=not may_fail, folder=folder)
                action = str(step.get("uses", "")).partition("@")[0]
                if _CHECKING_ACTION.search(action):
                    yield Said(name, (action,), False)

    def _circle(self, name: str) -> Iterator[Said]:
        for job in tables(list(table(self._yaml(name), "jobs").values())):
            for step in tables(job.get("steps")):
                run = table(step, "run") or {"command": step.get("run")}
                folder = posixpath.normpath(str(run.get("working_directory", ".")))
                yield from commands_in(name, str(run.get("command") or ""), folder=folder)

    def _yaml(self, name: str) -> dict[Any, Any]:
        try:
            return read_yaml(self._root, name)
        except ToolchainError:
            self.notes.append(f"{name} was not read: it is not valid YAML")
            return {}


def _folders(given: str, matrix: Mapping[str, object]) -> list[str]:
    """A job may run once for each package that its matrix lists."""
    given = re.sub(r"^\$\{\{ *github\.workspace *\}\}", ".", given)
    found = _MATRIX_VALUE.search(given)
    folders = [given.replace(found[0], value) for value in strings(matrix.get(found[1]))] if found else []
    return [posixpath.normpath(folder) for folder in folders or [given]]
