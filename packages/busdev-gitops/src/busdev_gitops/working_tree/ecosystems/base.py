"""What an ecosystem's module has to say, and what it is told."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from busdev_gitops.disk.copying import Moves


@dataclass(frozen=True)
class Checkouts:
    """The roots of the user's checkout and of the one that is prepared from it."""

    source: Path
    target: Path
    # The module's folder in both.
    scope: str
    # The user's environment.
    env: Mapping[str, str]

    @property
    def moves(self) -> Moves:
        """What turns a path in the one into its twin in the other."""
        return Moves({self.source: self.target})

    @property
    def upwards(self) -> list[Path]:
        """The module's folder and those above it, relative to either root."""
        return [Path(self.scope), *Path(self.scope).parents]


class Ecosystem(Protocol):
    """A module of this package."""

    @property
    def MANIFESTS(self) -> tuple[str, ...]:
        """Globs for the names of the files that say what is to be installed."""

    def declared(self, name: str, text: str) -> object:
        """Return the part of a manifest on which an install depends. A ValueError stands for all of it."""

    def is_install(self, folder: Path) -> bool:
        """Tell whether an ignored folder holds installed dependencies."""

    def is_needed(self, path: Path) -> bool:
        """Tell whether another ignored file or folder is one that the checks need, and do not make anew."""

    def finish(self, checkouts: Checkouts, installs: list[str], files: list[str]) -> Mapping[str, Path]:
        """Make what was copied work in its new place. Return installs from outside the checkout that it added."""

    def also_used(self, checkouts: Checkouts, installs: list[str]) -> list[Path]:
        """Return what else a check gets or uses, beside the ignored files of the user's checkout. It need not exist."""

    def environment(self, checkouts: Checkouts, installs: list[str], manifests: list[str]) -> Mapping[str, str]:
        """Return the variables that make the tools use the new checkout's code."""


def search_path(folders: Iterable[str | Path]) -> str:
    """Join folders as PATH has them, each once."""
    return os.pathsep.join(dict.fromkeys(filter(None, map(str, folders))))


def hide_from_git(folder: Path) -> None:
    """Make a folder ignore itself, whatever the project's rules say."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / ".gitignore").write_text("*\n")
