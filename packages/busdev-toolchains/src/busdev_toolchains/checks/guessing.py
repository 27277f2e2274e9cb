"""Choosing a project's checks from what its own files say."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from busdev_toolchains.checks.scripts import ScriptAction, direct, setup_action, through_make
from busdev_toolchains.project import makefile, meaning
from busdev_toolchains.project.sources import Sources
from busdev_toolchains.protocol import Command, Words
from busdev_toolchains.registry import toolchains
from busdev_toolchains.words import Said, commands_in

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

    Given the `path` on which programs are looked for, it leaves out a linter that could not run.
    """
    root = Path(root)
    sources = Sources(root)
    ci = list(meaning.reached(root, sources.ci()))
    linters = [linter for each in toolchains().values() for linter in each.LINTERS]
    hooks = {name: line for linter in linters for name, line in linter.hooks.items()}
    others = list(
        meaning.reached(root, [*sources.tox(), *sources.tox_tables(), *sources.nox(), *sources.pre_commit(hooks)])
    )
    choice = _Choice(root, path)
    choice.add_test([command.words for command in ci if command.is_plain])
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
        self._targets = makefile.recipes(root)
        self._running: list[Words] = []

    def add_test(self, said: Sequence[Words]) -> None:
        """A make target comes first, unless it installs."""
        native = _highest(each.test_command(self._root, said) for each in toolchains().values())
        if "test" in self._targets and self._take("make test", _is_offline):
            self.checks.append(through_make("test", "test", native))
        elif native and self._take(native.setup + native.line, _is_offline):
            self.checks.append(direct("test", native))

    def add_lint_task(self) -> list[Said]:
        """Take the project's own `lint` task. Return its commands, of which some may be of use if it is not taken."""
        task = _highest(each.task_command(self._root, "lint") for each in toolchains().values())
        if "lint" in self._targets:
            line = "make lint"
            action = through_make("lint-make", "lint", None)
        elif task:
            line = task.line
            action = direct(f"lint-{task.tool}", task)
        else:
            return []
        commands = self._reached(line)
        if line == "make lint" and any(self._is_missing(command.words) for command in commands):
            self.notes.append("left out `make lint`, since a linter that it runs is not installed")
            return commands
        linting = [commands[0], *(command for command in commands if meaning.linter_of(command.words))]
        repeats = any(self._runs_already(command.words) for command in linting)
        has_unknown = any(self._is_unknown(command.words) for command in commands)
        if (has_unknown or not repeats) and self._take(line, _is_harmless):
            self.checks.append(action)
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
        if any(check.name == "lint-make" for check in self.checks):
            return
        found = [meaning.linter_of(command.words) for command in said]
        named = [each[0] for each in found if each]
        for toolchain in toolchains().values():
            if toolchain not in named:
                self.add_linters(self._reached("\n".join(toolchain.configured_linters(self._root))))

    def left_out(self, ci: Sequence[Said]) -> list[str]:
        notes = {}
        has_tests = any(check.name == "test" for check in self.checks)
        for source, words, _ in ci:
            is_covered = words in self._running or (has_tests and meaning.runs_tests(words))
            is_plumbing = _UNREMARKABLE.fullmatch(words[0]) or meaning.installs(words) or "--version" in words
            if not is_covered and not is_plumbing and meaning.task_lines(self._root, words) is None:
                notes[words] = f"left out `{_shown(words)}`, which {_shown((source,))} runs"
        listed = list(notes.values())
        if len(listed) > _MOST_NOTED:
            return [*listed[:_MOST_NOTED], f"left out {len(listed) - _MOST_NOTED} more of CI's commands"]
        return listed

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
        script = text.replace(' -- "$@"', "").replace(' "$@"', "")
        return list(meaning.reached(self._root, commands_in("the project", script)))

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


def _is_offline(words: Words) -> bool:
    return not meaning.installs(words)


def _is_harmless(words: Words) -> bool:
    return not meaning.installs(words) and not meaning.writes(words) and "--fix" not in words


def _highest(commands: Iterable[Command | None]) -> Command | None:
    found = [command for command in commands if command]
    return found[-1] if found else None


def _shown(words: Words) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in " ".join(words))[:_LONGEST_NOTED]
