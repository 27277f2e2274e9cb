"""Tells from a script's text whether its tests will be reported. Nothing is run."""

import re
from pathlib import Path

from ..project import meaning
from ..registry import toolchains
from ..words import commands_in, starts_with

# The shell's own words around a command, which say nothing of what it runs.
_SHELL_WORDS = re.compile(r'\bexec +|(?: --)? "\$@"| \$\w+')


def expects_report(root: Path, script: str) -> bool:
    """Whether the script, run in `root`, writes JUnit XML or reaches a runner that a toolchain gets reports from."""
    said = commands_in("the script", _SHELL_WORDS.sub("", script))
    commands = [command.words for command in meaning.reached(root, said)]
    if "BUS_DEV_REPORTS" in script or any("BUS_DEV_REPORTS" in word for words in commands for word in words):
        return True
    runners = [runner for each in toolchains().values() if each.reports for runner in each.TEST_RUNNERS]
    return any(starts_with(words, runner) for words in commands for runner in runners)
