"""The ways to run a project's tests, with the likeliest first."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from busdev_toolchains.checks.scripts import ScriptAction, direct, through_task
from busdev_toolchains.project import meaning
from busdev_toolchains.protocol import Command, Words
from busdev_toolchains.registry import toolchains
from busdev_toolchains.task_runners import shell
from busdev_toolchains.task_runners.known import RUNNERS
from busdev_toolchains.task_runners.protocol import Task
from busdev_toolchains.words import Said, starts_with


class Way(NamedTuple):
    # What it runs when it has no arguments.
    lines: str
    action: ScriptAction


def ways_to_test(root: Path, ci: Sequence[Said], tasks: Sequence[Task]) -> Iterator[Way]:
    """Yield the `test` tasks, the toolchain's own command, and then each other task with which CI runs tests."""
    native, is_in_ci = _native(root, ci)
    for task in tasks:
        runs = [command.words for command in meaning.reached_by(root, task.line)]
        is_called = any(command.stands_alone and _calls(command.words, task) for command in ci)
        # Such as a Makefile that is kept for those who have no CMake.
        is_passed_over = is_in_ci and not is_called and not any(map(meaning.runs_tests, runs))
        if not is_passed_over:
            yield Way(task.line, through_task("test", task, native))
    if native:
        yield Way(native.setup + native.line, direct("test", native))
    for command in ci:
        if command.stands_alone and (way := _as_in_ci(root, command.words)):
            yield way


def _native(root: Path, ci: Sequence[Said]) -> tuple[Command | None, bool]:
    """The command of the highest toolchain that CI tests with, or else of the highest; and whether CI uses it."""
    said = [command.words for command in ci if command.stands_alone]
    highest = None
    for toolchain in reversed(list(toolchains().values())):
        command = toolchain.test_command(root, said)
        if not command:
            continue
        own = meaning.reached_by(root, command.line)[0].words
        starts = (*toolchain.TEST_RUNNERS, *toolchain.BUILDERS)
        if any(_is_same(each.words, own) or any(starts_with(each.words, one) for one in starts) for each in ci):
            return command, True
        highest = highest or command
    return highest, False


def _as_in_ci(root: Path, words: Words) -> Way | None:
    line = shlex.join(words)
    if shell.script_of(root, words):
        forwards = '"$@"' in "".join(meaning.task_lines(root, words) or ())
        script = Task("sh", line, f'exec {line} "$@"\n' if forwards else "", 'add "$@" to its command')
        return Way(line, through_task("test", script, None))
    if not any(meaning.runs_tests(command.words) for command in meaning.reached_by(root, line)[1:]):
        return None
    for runner in RUNNERS:
        if runner.task_lines(root, words) and (task := runner.task(root, words[-1])):
            return Way(task.line, through_task("test", task, None))
    for toolchain in toolchains().values():
        if toolchain.task_lines(root, words) and (command := toolchain.task_command(root, words[-1])):
            return Way(command.setup + command.line, direct("test", command))
    return None


def _calls(words: Words, task: Task) -> bool:
    return words[0] == task.tool and "test" in words


def _is_same(words: Words, own: Words) -> bool:
    """`npm test` is `npm run test`, and flags make no difference."""
    return _named(words)[:2] == _named(own)[:2]


def _named(words: Words) -> list[str]:
    return [word for word in words if word != "run" and not word.startswith("-")]
