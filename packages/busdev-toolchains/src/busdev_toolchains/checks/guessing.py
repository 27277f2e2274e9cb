"""Choosing a project's checks from what its own files say."""

import re
import shutil
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from busdev_toolchains.checks.scripts import ScriptAction, direct, setup_action, through_task
from busdev_toolchains.checks.testing import ways_to_test
from busdev_toolchains.errors import ToolchainError
from busdev_toolchains.project import meaning, monorepo
from busdev_toolchains.project.sources import Sources
from busdev_toolchains.protocol import Command, Words
from busdev_toolchains.registry import toolchains
from busdev_toolchains.task_runners.known import RUNNERS
from busdev_toolchains.task_runners.protocol import Task
from busdev_toolchains.words import Said

# What a workflow does around its checks.
_UNREMARKABLE = re.compile(
    r"cd|pushd|popd|echo|printf|export|set|source|\.|mkdir|cp|mv|rm|ls|cat|chmod|git|exit|true|env"
    r"|if|then|else|elif|fi|for|while|do|done|case|esac|[{}]|\w+=.*|\$\((info|warning)"
)
_MOST_NOTED = 10
_LONGEST_NOTED = 100


class Guess(NamedTuple):
    """`test` and a `lint-TOOL` for each linter; `worktree-setup`; and what was left out."""

    checks: tuple[ScriptAction, ...]
    setup: ScriptAction | None
    notes: tuple[str, ...]


def guess_checks(root: str | Path, *, path: str | None = None) -> Guess:
    """Return the checks that the project at `root` already uses. Nothing is run.

    Given the `path` on which programs are looked for, it leaves out a linter or task runner that could not run.
    """
    root = Path(root)
    sources = Sources(root)
    in_ci = list(sources.ci())
    elsewhere = [*sources.declared(), *sources.pre_commit()]
    if top := monorepo.top_of(root):
        shared = Sources(top)
        in_ci += monorepo.for_package(root, top, shared.ci())
        elsewhere += monorepo.for_package(root, top, shared.pre_commit())
        sources.notes += shared.notes
    ci = list(meaning.reached(root, in_ci))
    others = list(meaning.reached(root, elsewhere))
    choice = _Choice(root, path)
    choice.add_test(ci)
    said = [*ci, *others, *choice.add_lint_task()]
    choice.add_linters(said)
    choice.add_configured_linters(said)
    notes = dict.fromkeys([*sources.notes, *choice.notes, *choice.left_out(ci)])
    return Guess(tuple(choice.checks), setup_action(root), tuple(notes))


class _Choice:
    """The checks so far, and all that they run."""

    def __init__(self, root: Path, path: str | None) -> None:
        self.checks: list[ScriptAction] = []
        self.notes: list[str] = []
        self._root = root
        self._path = path
        self._running: list[Words] = []
        self._has_lint_task = False

    def add_test(self, ci: Sequence[Said]) -> None:
        """Take the first way to run the tests that needs no network, and ends."""
        for way in ways_to_test(self._root, ci, self._tasks("test")):
            if self._take(way.lines, _can_test):
                self.checks.append(way.action)
                return

    def add_lint_task(self) -> list[Said]:
        """Take the project's own `lint` task. Return its commands, of which some may be of use if it is not taken."""
        task = next(iter(self._tasks("lint")), None)
        script = _highest(each.task_command(self._root, "lint") for each in toolchains().values())
        if task:
            line = task.line
            action = through_task(f"lint-{task.tool}", task, None)
        elif script:
            line = script.line
            action = direct(f"lint-{script.tool}", script)
        else:
            return []
        commands = self._reached(line)
        if task and any(self._is_missing(command.words) for command in commands):
            self.notes.append(f"left out `{line}`, since a linter that it runs is not installed")
            return commands
        linting = [commands[0], *(command for command in commands if meaning.linter_of(command.words))]
        repeats = any(self._runs_already(command.words) for command in linting)
        has_unknown = any(self._is_unknown(command.words) for command in commands)
        if (has_unknown or not repeats) and self._take(line, _is_harmless):
            self.checks.append(action)
            self._has_lint_task = task is not None
        return commands

    def add_linters(self, said: Iterable[Said]) -> None:
        for command in said:
            found = meaning.linter_of(command.words)
            if not found or self._runs_already(command.words) or not meaning.can_be_copied(command):
                continue
            toolchain, linter = found
            if runnable := toolchain.lint_command(self._root, self._path, command.words):
                self._running.append(command.words)
                self.checks.append(direct(f"lint-{linter.name}", runnable))
            else:
                self.notes.append(f"left out {linter.name}, which {command.source} names: it is not installed")

    def add_configured_linters(self, said: Sequence[Said]) -> None:
        """A linter's settings count only where the project runs none of that toolchain's linters by name."""
        if self._has_lint_task:
            return
        found = [meaning.linter_of(command.words) for command in said]
        named = [each[0] for each in found if each]
        for toolchain in toolchains().values():
            if toolchain not in named:
                self.add_linters(self._reached("\n".join(toolchain.configured_linters(self._root))))

    def left_out(self, ci: Sequence[Said]) -> list[str]:
        notes = {}
        has_tests = any(check.name == "test" for check in self.checks)
        for source, words, *_ in ci:
            tests_more = any(each.tests_more(self._root, words) for each in toolchains().values())
            is_covered = words in self._running or (has_tests and meaning.runs_tests(words) and not tests_more)
            is_plumbing = _UNREMARKABLE.fullmatch(words[0]) or meaning.installs(words) or "--version" in words
            if not is_covered and not is_plumbing and meaning.task_lines(self._root, words) is None:
                notes[words] = f"left out `{_shown(words)}`, which {_shown((source,))} runs"
        listed = list(notes.values())
        if len(listed) > _MOST_NOTED:
            return [*listed[:_MOST_NOTED], f"left out {len(listed) - _MOST_NOTED} more of CI's commands"]
        return listed

    def _tasks(self, name: str) -> list[Task]:
        """The tasks of this name, of those runners that are installed."""
        found = []
        for runner in RUNNERS:
            try:
                task = runner.task(self._root, name)
            except ToolchainError as error:
                self.notes.append(f"some commands were not read: {error}")
                continue
            if task and self._path is not None and not shutil.which(task.tool, path=self._path):
                self.notes.append(f"left out `{task.tool} {name}`, since {task.tool} is not installed")
            elif task:
                found.append(task)
        return found

    def _take(self, line: str, is_allowed: Callable[[Words], bool]) -> bool:
        commands = [command.words for command in self._reached(line)]
        for words in commands:
            if not is_allowed(words):
                called = line.splitlines()[-1].partition(' "$@"')[0].removesuffix(" --")
                self.notes.append(f"left out `{called}`, since it runs `{_shown(words)}`")
                return False
        self._running += commands
        return True

    def _reached(self, text: str) -> list[Said]:
        return meaning.reached_by(self._root, text)

    def _runs_already(self, words: Words) -> bool:
        if found := meaning.linter_of(words):
            return found in map(meaning.linter_of, self._running)
        return words in self._running

    def _is_missing(self, words: Words) -> bool:
        found = meaning.linter_of(words)
        return found is not None and found[0].lint_command(self._root, self._path, words) is None

    def _is_unknown(self, words: Words) -> bool:
        """Tell whether a command does something that only its own task can do for us."""
        if words in self._running or meaning.linter_of(words) or _UNREMARKABLE.fullmatch(words[0]):
            return False
        return meaning.task_lines(self._root, words) is None


def _can_test(words: Words) -> bool:
    return not meaning.installs(words) and not meaning.watches(words)


def _is_harmless(words: Words) -> bool:
    return _can_test(words) and not meaning.writes(words) and "--fix" not in words


def _highest(commands: Iterable[Command | None]) -> Command | None:
    found = [command for command in commands if command]
    return found[-1] if found else None


def _shown(words: Words) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in " ".join(words))[:_LONGEST_NOTED]
