"""Elixir. A new checkout gets the dependencies with their builds, and builds the project's own code anew."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from busdev_toolchains.checkouts import Checkouts

MANIFESTS = ("mix.exs", "mix.lock")


def declared(name: str, text: str) -> object:
    """All of it, since it is a program."""
    return text


def is_install(folder: Path) -> bool:
    """`deps` and `_build`, beside a project's file."""
    return folder.name in ("deps", "_build") and (folder.parent / "mix.exs").is_file()


def is_needed(path: Path) -> bool:
    """A library's project may ignore its lock file."""
    return path.name == "mix.lock"


def finish(checkouts: Checkouts, installs: list[str], files: list[str]) -> Mapping[str, Path]:
    """Mix goes by sizes and times, so it could take a build of the user's edits for one of this checkout."""
    target = checkouts.target.resolve()
    for build in (target / name for name in installs if Path(name).name == "_build"):
        for application in build.glob("*/lib/*"):
            is_copy = application.is_dir() and application.resolve() == application
            if is_copy and not (build.parent / "deps" / application.name).is_dir():
                shutil.rmtree(application)
    return {}


def also_used(checkouts: Checkouts, installs: list[str]) -> list[Path]:
    """Nothing outside the checkout."""
    return []


def environment(checkouts: Checkouts, installs: list[str], manifests: list[str]) -> Mapping[str, str]:
    """These would lead to the user's checkout."""
    names = ("MIX_BUILD_PATH", "MIX_BUILD_ROOT", "MIX_DEPS_PATH", "MIX_EXS")
    return {name: checkouts.moves.apply(checkouts.env[name]) for name in names if checkouts.env.get(name)}
