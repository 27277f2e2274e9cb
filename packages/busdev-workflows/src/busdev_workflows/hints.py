"""The commands that a message offers."""

from __future__ import annotations

from busdev_runner import Workspace
from busdev_runner.project import defines


def command(workspace: Workspace, name: str, *words: object) -> str:
    """A command line of ours, with an @ where a user's token has that name."""
    return " ".join(["bus-dev", "@" * defines(workspace, name) + name, *map(str, words)])


def answers_hint(workspace: Workspace, run: int, *, can_revise: bool = True) -> str:
    revise = f", `{command(workspace, 'revise', run)} TEXT`" * can_revise
    return f"`{command(workspace, 'accept', run)}`{revise} or `{command(workspace, 'reject', run)}`"
