"""Maven: a project, or one module of a larger build."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from busdev_toolchains.files import upwards
from busdev_toolchains.jvm.wrappers import program_for, programs
from busdev_toolchains.machine import text_of
from busdev_toolchains.protocol import Command, Words

INSTALLING = r"(\S*/)?mvnw? (.* )?(deploy|release:\S+|dependency:(go-offline|resolve\S*|get))"
TEST_RUNNERS = programs("mvnw", "mvn")
# With these, a module may have none of the tests that are asked for.
NONE_MAY_MATCH = "-DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false"


def test_command(root: Path, said: Sequence[Words]) -> Command | None:
    """The later phases may sign, install or start services, so the check stops at `test`."""
    if not (root / "pom.xml").is_file():
        return None
    return Command("mvn", f'{_maven(root)} test "$@"')


def tests_more(root: Path, words: Words) -> bool:
    """Failsafe's tests come after `test`."""
    is_later = words[0] in TEST_RUNNERS and not {"integration-test", "verify", "install"}.isdisjoint(words)
    return is_later and any(
        "maven-failsafe-plugin" in text_of(file) for file in (root / "pom.xml", *root.glob("*/pom.xml"))
    )


def install(root: Path) -> Command | None:
    """Surefire fetches its part for the test framework only when it has found test classes. No test is run."""
    if not (root / "pom.xml").is_file():
        return None
    return Command("mvn", f"{_maven(root)} -q test '-Dtest=*#noSuchTest' {NONE_MAY_MATCH} -Dmaven.test.failure.ignore")


def _maven(root: Path) -> str:
    """A module is built with those that it depends on, or it would be tested against their installed versions."""
    line = f"{program_for(root, 'mvnw', 'mvn')} -B"
    module = top = root.resolve()
    for folder in upwards(module):
        listed = re.findall(r"<module>\s*(.*?)\s*</module>", text_of(folder / "pom.xml"))
        if top in ((folder / name.removesuffix("pom.xml")).resolve() for name in listed):
            top = folder
    if top == module:
        return line
    return f"{line} -f {os.path.relpath(top, module)}/pom.xml -pl {shlex.quote(str(module.relative_to(top)))} -am"
