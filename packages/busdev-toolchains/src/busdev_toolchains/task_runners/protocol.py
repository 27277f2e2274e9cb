"""What each task runner says. Like a toolchain with a runner of its own, it has `task_lines`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from busdev_toolchains.protocol import Words


class Task(NamedTuple):
    """How a check calls one task."""

    tool: str
    # The shell line, without arguments.
    line: str
    # Shell lines that `exec` the task with "$@", if it passes arguments on.
    forwarding: str
    # What makes a task pass them on.
    remedy: str


class TaskRunner(Protocol):
    def task(self, root: Path, name: str) -> Task | None:
        """Return the call of the task `name`, if the project has that."""

    def task_lines(self, root: Path, words: Words) -> Sequence[str] | None:
        """Return the shell lines that a command runs, if it calls this runner."""


def lines_of_named(tasks: Mapping[str, Sequence[str]], words: Words) -> list[str] | None:
    """Return the lines of the tasks that `words` name before any `--`."""
    own = words[: words.index("--")] if "--" in words else words
    named = [word for word in own if word in tasks]
    return [line for name in named for line in tasks[name]] if named else None


def elsewhere(line: str) -> str:
    """Mark a line that would not do the same if it were run alone in the project's folder."""
    return f'cd "$elsewhere" && {line}'
