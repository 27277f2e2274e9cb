"""What a new checkout needs of the user's. A toolchain says so, and busdev-gitops does the copying."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Protocol


class Moves(Protocol):
    """Turns the paths that lead into some folders into paths that lead to their new places."""

    def apply(self, text: str) -> str: ...

    def rewrite(self, path: Path) -> None: ...


class Checkouts(Protocol):
    """The user's checkout and the one that is prepared from it, as busdev-gitops hands them over."""

    source: Path
    target: Path
    # The module's folder in both.
    scope: str
    # The user's environment.
    env: Mapping[str, str]
    moves: Moves
    # The module's folder and those above it, relative to either root.
    upwards: list[Path]

    def moves_with(self, places: Mapping[Path, Path]) -> Moves: ...

    def copy(self, original: Path, copy: Path) -> None: ...

    def replace_text(self, path: Path, text: str) -> None: ...


class CheckoutNeeds:
    """A toolchain's attribute `checkout`. A subclass overrides what it needs."""

    # Globs for the names of the files that say what is to be installed.
    MANIFESTS: tuple[str, ...] = ()

    def declared(self, name: str, text: str) -> object:
        """Return the part of a manifest on which an install depends. A ValueError stands for all of it."""
        return text

    def is_install(self, folder: Path) -> bool:
        """Tell whether an ignored folder holds installed dependencies."""
        return False

    def is_needed(self, path: Path) -> bool:
        """Tell whether another ignored file or folder is one that the checks need, and do not make anew."""
        return False

    def finish(self, checkouts: Checkouts, installs: list[str], files: list[str]) -> Mapping[str, Path]:
        """Make what was copied work in its new place. Return installs from outside the checkout that it added."""
        return {}

    def also_used(self, checkouts: Checkouts, installs: list[str]) -> list[Path]:
        """Return what else a check gets or uses, beside the ignored files of the user's checkout. It need not exist."""
        return []

    def environment(self, checkouts: Checkouts, installs: list[str], manifests: list[str]) -> Mapping[str, str]:
        """Return the variables that make the tools use the new checkout's code."""
        return {}


def search_path(folders: Iterable[str | Path]) -> str:
    """Join folders as PATH has them, each once."""
    return os.pathsep.join(dict.fromkeys(filter(None, map(str, folders))))


def hide_from_git(folder: Path) -> None:
    """Make a folder ignore itself, whatever the project's rules say."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / ".gitignore").write_text("*\n")
