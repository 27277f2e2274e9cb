"""Deno, and the tasks in its settings."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from busdev_toolchains.deno.settings import NAMES, tasks
from busdev_toolchains.files import above
from busdev_toolchains.protocol import Command, Linter, Words
from busdev_toolchains.registry import toolchains
from busdev_toolchains.walking import files_named
from busdev_toolchains.words import common_flags

LINTERS = (
    Linter("deno-lint", "deno lint"),
    Linter("deno-fmt", "deno fmt", ("--check",)),
    Linter("deno-check", "deno check"),
)
INSTALLING = r"deno (install|i|add|cache|publish|upgrade|outdated)"
TEST_RUNNERS = ("deno test",)
_NEEDED_FLAG = re.compile(r"-[ARWNES]+|-P|--(allow-[\w-]+|unstable[\w-]*|permission-set|no-check|doc)")


def test_command(root: Path, said: Sequence[Words]) -> Command | None:
    """Tests get the permissions that CI gives them. A Node.js package may have deno.json only to be published."""
    if command := task_command(root, "test"):
        return command
    if not _is_project(root) or toolchains()["node"].task_command(root, "test"):
        return None
    if not any(files_named(root, r"(.*[._])?test\.(m?[jt]s|[jt]sx)")):
        return None
    switches = [word for words in said for word in words if _NEEDED_FLAG.fullmatch(word.partition("=")[0])]
    flags = common_flags(said, "deno test", switches, ["--import-map"])
    return Command("deno", f'deno test{flags} "$@"')


def task_command(root: Path, name: str) -> Command | None:
    return Command("deno", f'deno task {shlex.quote(name)} "$@"') if name in tasks(root) else None


def task_lines(root: Path, words: Words) -> list[str] | None:
    names = [word for word in words[2:] if not word.startswith("-")]
    if words[:2] != ("deno", "task") or not names or not (lines := tasks(root).get(names[0])):
        return None
    given = shlex.join(words[words.index(names[0], 2) + 1 :])
    return [*lines[:-1], f"{lines[-1]} {given}"]


def install(root: Path) -> Command | None:
    """An agent has no network, so the lock file is brought up to date here."""
    if not _is_project(root) or toolchains()["node"].install(root):
        return None
    return Command("deno", "deno install --frozen=false")


def _is_project(root: Path) -> bool:
    return any((root / name).is_file() for name in NAMES) or (
        above(root, "deno.lock") and (root / "package.json").is_file()
    )
