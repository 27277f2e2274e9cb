"""What the files at the top of a repository say of one package in it."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from busdev_toolchains.files import upwards
from busdev_toolchains.project import meaning
from busdev_toolchains.protocol import Toolchain
from busdev_toolchains.registry import toolchains
from busdev_toolchains.words import Said

# How Go says "and all below".
_BELOW = "/..."
_EXCLUDING = re.compile(r"--[\w-]*(exclude|ignore|skip)(-dirs?|-paths?|-pattern)?$")


def top_of(root: Path) -> Path | None:
    """Return the repository's top folder, if `root` is a package below it."""
    *below, top = upwards(root)
    return top if below and any(_is_package(root, each) for each in toolchains().values()) else None


def for_package(root: Path, top: Path, commands: Iterable[Said]) -> Iterator[Said]:
    """Yield the commands that run in the package, and those at the top that cover it, as if they ran in the package."""
    package = root.absolute().relative_to(top).as_posix()
    commands = list(commands)
    yield from (command._replace(folder=".") for command in commands if command.folder == package)
    for command in meaning.reached(top, (each for each in commands if each.folder == ".")):
        moved = _moved(command, top, PurePosixPath(package)) if command.stands_alone else None
        if not moved:
            continue
        linter = meaning.linter_of(command.words)
        names_package = any(package in word for word in command.words)
        if (linter and _is_package(root, linter[0])) or (names_package and meaning.runs_tests(command.words)):
            yield moved


def _moved(command: Said, top: Path, package: PurePosixPath) -> Said | None:
    """The command with paths from the package. None if it needs a file elsewhere, or leaves the package out."""
    words = [command.words[0]]
    is_covered = False
    is_narrowed = False
    for word in command.words[1:]:
        option, equals, value = word.rpartition("=")
        name = value.removesuffix(_BELOW)
        if not name or len(name) > 200 or not (top / name).exists():
            words.append(word)
            continue
        path = PurePosixPath(posixpath.normpath(name))
        may_be_value = bool(equals) or (words[-1].startswith("-") and not (top / name).is_dir())
        if _EXCLUDING.match(option or words[-1]):
            return None
        if path.is_relative_to(package) or (package.is_relative_to(path) and not may_be_value):
            inside = path.relative_to(package).as_posix() if path.is_relative_to(package) else "."
            words.append(f"{option}{equals}{inside}{value.removeprefix(name)}")
            is_covered = True
        elif may_be_value or words[-1].startswith("-"):
            return None
        else:
            is_narrowed = True
    return command._replace(words=tuple(words)) if is_covered or not is_narrowed else None


def _is_package(root: Path, toolchain: Toolchain) -> bool:
    return any(any(root.glob(pattern)) for pattern in toolchain.PROJECT_FILES)
