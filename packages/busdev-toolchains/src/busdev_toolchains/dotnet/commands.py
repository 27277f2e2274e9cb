""".NET: a solution, or test projects that none lists."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from busdev_toolchains.machine import text_of
from busdev_toolchains.protocol import Command, Linter, Words
from busdev_toolchains.walking import files_named
from busdev_toolchains.words import common_flags, starts_with

LINTERS = (Linter("dotnet-format", "dotnet format", ("--verify-no-changes",)),)
INSTALLING = r"dotnet (restore|add|nuget|(tool|workload) (install|restore|update))|nuget"
TEST_RUNNERS = ("dotnet test",)
_PROJECT = r".*\.(cs|fs|vb)proj"
_HAS_TESTS = re.compile(
    r'"(Microsoft\.NET\.Test\.Sdk|xunit|NUnit|MSTest|TUnit)\b|<IsTestProject>\s*true', re.IGNORECASE
)
_SET_UP = (
    "# No build server stays behind.\n"
    "export MSBUILDDISABLENODEREUSE=1 UseSharedCompilation=false\n"
    "export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1\n"
)


def test_command(root: Path, said: Sequence[Words]) -> Command | None:
    """Of several projects, each is tested, even after one has failed."""
    flags = common_flags(said, "dotnet test", [], ["-c", "--configuration", "--filter"])
    lines = [f'dotnet test {_naming(root, target)}{flags} "$@"' for target in _targets(root, said)]
    if len(lines) < 2:
        return Command("dotnet", lines[0], _SET_UP) if lines else None
    each = "".join(f"{line} || status=$?\n" for line in lines)
    return Command("dotnet", 'test "$status" = 0', f"{_SET_UP}status=0\n{each}")


def install(root: Path) -> Command | None:
    lines = [f"dotnet restore {shlex.quote(target)} -nodeReuse:false" for target in _targets(root, ())]
    return Command("dotnet", "\n".join(lines)) if lines else None


def _targets(root: Path, said: Sequence[Words]) -> list[str]:
    """The solution that CI tests, or else the one with the most test projects, or else the test projects."""
    solutions = [path for folder in ("", "[Ss]rc/", "[Ss]ource/") for path in sorted(root.glob(f"{folder}*.sln*"))]
    solutions = [path for path in solutions if path.suffix in (".sln", ".slnx")]
    # A project further down is more often a binding or a sample, in a repository of another kind.
    near = ("*.??proj", "[Tt]est*/*.??proj", "[Tt]est*/*/*.??proj", "*Tests/*.??proj")
    if not solutions and not any(path for pattern in near for path in root.glob(pattern)):
        return []
    projects = list(filter(_has_tests, files_named(root, _PROJECT)))
    named = {root / word for words in said if starts_with(words, "dotnet test") for word in words}
    counts = {path: sum(project.name in text_of(path) for project in projects) for path in solutions}
    best = max(solutions, key=lambda path: (path in named, counts[path], -len(str(path))), default=None)
    chosen = [best] if best and (counts[best] or best in named) else projects
    return [f"./{path.relative_to(root)}" for path in chosen]


def _has_tests(project: Path) -> bool:
    """The packages may be named in a file that several projects share."""
    return project.stem.endswith(("Tests", ".Test")) or bool(_HAS_TESTS.search(text_of(project)))


def _naming(root: Path, target: str) -> str:
    """With Microsoft.Testing.Platform, a path needs an option before it."""
    if "Microsoft.Testing.Platform" not in text_of(root / "global.json"):
        return shlex.quote(target)
    return shlex.join(["--project" if target.endswith("proj") else "--solution", target])
