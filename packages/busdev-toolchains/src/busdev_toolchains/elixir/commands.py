"""Elixir: a Mix project, or an umbrella of them."""

from collections.abc import Sequence
from pathlib import Path

from busdev_toolchains.protocol import Command, Linter, Words
from busdev_toolchains.words import common_flags

LINTERS = (Linter("mix-format", "mix format", ("--check-formatted",)),)
INSTALLING = r"mix (deps\.(get|update)|local\.\w+|hex\.\w+|(archive|escript)\.install)"
TEST_RUNNERS = ("mix test", "mix coveralls")


def test_command(root: Path, said: Sequence[Words]) -> Command | None:
    if not (root / "mix.exs").is_file():
        return None
    flags = common_flags(said, "mix test", ["--no-start"], ["--exclude"])
    return Command("mix", f'mix test{flags} "$@"')


def install(root: Path) -> Command | None:
    return Command("mix", "mix deps.get") if (root / "mix.exs").is_file() else None
