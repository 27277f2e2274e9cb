"""Teaches bus-dev to test shell scripts with Bats."""

from collections.abc import Sequence
from pathlib import Path

from busdev_toolchains import Command, Linter

LINTERS = (Linter("shellcheck", "shellcheck"),)
TEST_RUNNERS = ("bats",)

# bus-dev reads the JUnit XML that a check leaves in this folder. By hand, the variable is not set.
_REPORT = '${BUS_DEV_REPORTS:+--report-formatter junit --output "$BUS_DEV_REPORTS"}'


def test_command(root: Path, said: Sequence[Sequence[str]]) -> Command | None:
    """Run the tests that the arguments name, or all of them."""
    if not any(root.glob("test/**/*.bats")):
        return None
    return Command("bats", f"bats {_REPORT} --recursive test", selecting=f'bats {_REPORT} "$@"')
