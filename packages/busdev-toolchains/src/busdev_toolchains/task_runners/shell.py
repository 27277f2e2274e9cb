"""A project's own shell script for its tests, such as `scripts/test`. It counts only where CI calls it."""

import re
from pathlib import Path

from busdev_toolchains.files import read_config
from busdev_toolchains.protocol import Words
from busdev_toolchains.task_runners.protocol import Task

_FOR_TESTS = re.compile(r"(?:[\w.-]+/)*(?:(?:[\w-]*[-_]|run)?tests?(?:[-_][\w-]*|/run)?)(?:\.(?:ba)?sh)?")
_SHELL = re.compile(rb"#!.*\b(ba)?sh\b")


def task(root: Path, name: str) -> Task | None:
    return None


def task_lines(root: Path, words: Words) -> list[str] | None:
    name = script_of(root, words)
    return [read_config(root, name)] if name else None


def script_of(root: Path, words: Words) -> str | None:
    """Return the script for tests that a command runs."""
    is_given = words[0] in ("sh", "bash") and len(words) > 1
    name = words[1] if is_given else words[0]
    if not (is_given or "/" in name) or ".." in name or not _FOR_TESTS.fullmatch(name) or not (root / name).is_file():
        return None
    with (root / name).open("rb") as file:
        return name if is_given or _SHELL.match(file.readline(200)) else None
