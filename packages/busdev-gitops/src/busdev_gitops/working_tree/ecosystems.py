"""What installed toolchains say a new checkout needs, and what they are told. They are found by entry point."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Protocol

from busdev_gitops.disk.copying import Moves, copy_path, replace_text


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

    def moves_with(self, places: Mapping[Path, Path]) -> Moves:
        """Return `moves`, with more folders and their new places."""
        return Moves({**places, self.source: self.target})

    def copy(self, original: Path, copy: Path) -> None:
        """Copy a folder into the new checkout, as older than its sources."""
        newest_ns = (self.target / ".git").stat().st_mtime_ns - 10**9
        copy_path(original, copy, self.moves_with({original: copy}), newest_ns)

    def replace_text(self, path: Path, text: str) -> None:
        """Change a copied file, and keep it as old as it was."""
        replace_text(path, text)


class Ecosystem(Protocol):
    """The attribute `checkout` of a toolchain. `CheckoutNeeds` in busdev-toolchains says what each part means."""

    @property
    def MANIFESTS(self) -> tuple[str, ...]: ...

    def declared(self, name: str, text: str) -> object: ...

    def is_install(self, folder: Path) -> bool: ...

    def is_needed(self, path: Path) -> bool: ...

    def finish(self, checkouts: Checkouts, installs: list[str], files: list[str]) -> Mapping[str, Path]: ...

    def also_used(self, checkouts: Checkouts, installs: list[str]) -> list[Path]: ...

    def environment(self, checkouts: Checkouts, installs: list[str], manifests: list[str]) -> Mapping[str, str]: ...


def search_path(folders: Iterable[str | Path]) -> str:
    """Join folders as PATH has them, each once."""
    return os.pathsep.join(dict.fromkeys(filter(None, map(str, folders))))


@cache
def ecosystems() -> Mapping[str, Ecosystem]:
    """Return, by name, the needs of each installed toolchain that has any."""
    from importlib.metadata import entry_points

    points = entry_points(group="busdev.toolchains")
    found = {point.name: getattr(point.load(), "checkout", None) for point in points}
    return {name: needs for name, needs in found.items() if needs is not None}
