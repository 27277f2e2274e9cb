"""The commands that a message offers, and the refusal that an agent gets."""

from __future__ import annotations

from busdev_runner import Failure, Workspace, started_by_bus_dev
from busdev_runner.project import defines


def command(workspace: Workspace, name: str, *words: object) -> str:
    """A command line of ours, with an @ where a user's token has that name."""
    return " ".join(["bus-dev", "@" * defines(workspace, name) + name, *map(str, words)])


def answers_hint(workspace: Workspace, run: int, *, can_revise: bool = True) -> str:
    revise = f", `{command(workspace, 'revise', run)} TEXT`" * can_revise
    return f"`{command(workspace, 'accept', run)}`{revise} or `{command(workspace, 'reject', run)}`"


def refuse_agents(workspace: Workspace, what: str) -> None:
    if started_by_bus_dev(workspace.env):
        raise Failure(f"an agent that bus-dev started may not {what}", "say so in your answer; a person decides")
