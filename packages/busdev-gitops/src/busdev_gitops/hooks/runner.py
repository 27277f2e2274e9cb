"""The seam between git, which fires hooks, and whoever decides how they run."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal, NamedTuple, Protocol


class Hook(NamedTuple):
    """A hook that git is about to run."""

    name: str
    # The hook's file, or the command that a setting names for it.
    argv: Sequence[str]
    file: Path | None
    cwd: Path
    env: Mapping[str, str]
    # The same command for a sandbox, which starts it in another folder and with no terminal; and the files it needs.
    argv_inside: Sequence[str]
    needs: Sequence[Path]


class HookLaunch(NamedTuple):
    """What to start in place of a hook."""

    argv: Sequence[str]
    env: Mapping[str, str]
    # Is given the exit code and the end of the output. Without it the hook is left to itself, as git would leave it.
    on_end: Callable[[int, str], object] | None = None
    # The hook loses the terminal, and is to get one of its own that is connected to the user's.
    lend_terminal: bool = False


class HookRunner(Protocol):
    def stub_folder(self) -> Path | None:
        """A place for the stubs that no hook can write to. With None, git runs the hooks itself."""

    def launch(self, hook: Hook) -> AbstractContextManager[HookLaunch]:
        """The hook runs inside this block, and git waits until the block has ended."""


Hooks = HookRunner | Literal["git", "off"]
