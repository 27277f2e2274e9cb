"""Changing the user's preferences, which only the user may do."""

from __future__ import annotations

from busdev_runner.errors import Failure
from busdev_runner.marks import started_by_bus_dev
from busdev_runner.settings.preferences import editing_preferences, read_preferences
from busdev_runner.workspace import Workspace


def store_preference(workspace: Workspace, key: str, value: object) -> None:
    _refuse_agents(workspace)
    with editing_preferences(workspace.env) as values:
        values[key] = value
    workspace.note(f"set {key}")


def remove_preference(workspace: Workspace, key: str) -> None:
    _refuse_agents(workspace)
    if key not in read_preferences(workspace.env):
        workspace.note(f"{key} was not set")
        return
    with editing_preferences(workspace.env) as values:
        values.pop(key, None)
    workspace.note(f"unset {key}")


def _refuse_agents(workspace: Workspace) -> None:
    # Preferences lie outside every snapshot, and `env-for` could change what a check runs.
    if started_by_bus_dev(workspace.env):
        raise Failure("an agent that bus-dev started may not change preferences", "say in your answer what you need")
