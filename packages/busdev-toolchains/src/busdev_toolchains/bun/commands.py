"""Bun's own test runner. As a package manager, with its scripts and workspaces, it is Node.js's concern."""

from collections.abc import Sequence
from pathlib import Path

from busdev_toolchains.files import above
from busdev_toolchains.protocol import Command, Words
from busdev_toolchains.registry import toolchains
from busdev_toolchains.walking import files_named
from busdev_toolchains.words import common_flags

LAUNCHERS = ("bunx", "bun x")
INSTALLING = r"bun (ci|i|install|add|update|publish|audit)"
TEST_RUNNERS = ("bun test",)


def test_command(root: Path, said: Sequence[Words]) -> Command | None:
    """A project with a `test` script may use any runner, so the script comes first."""
    if not any(above(root, name) for name in ("bun.lock", "bun.lockb", "bunfig.toml")):
        return None
    if toolchains()["node"].task_command(root, "test") or not any(
        files_named(root, r".*[._](test|spec)\.[cm]?[jt]sx?")
    ):
        return None
    flags = common_flags(said, "bun test", [], ["--preload", "--timeout"])
    return Command("bun", f'bun test{flags} "$@"')
