"""Changing the user's preferences, which only the user may do."""

from __future__ import annotations

from busdev_cli.errors import Failure
from busdev_cli.invocation import Invocation
from busdev_cli.services.marks import started_by_bus_dev
from busdev_cli.settings.preferences import editing_preferences, read_preferences


def store(inv: Invocation, key: str, value: object) -> None:
    _refuse_agents(inv)
    with editing_preferences(inv.env) as values:
        values[key] = value
    inv.note(f"set {key}")


def remove(inv: Invocation, key: str) -> None:
    _refuse_agents(inv)
    if key not in read_preferences(inv.env):
        inv.note(f"{key} was not set")
        return
    with editing_preferences(inv.env) as values:
        values.pop(key, None)
    inv.note(f"unset {key}")


def _refuse_agents(inv: Invocation) -> None:
    # Preferences lie outside every snapshot, and `env-for` could change what a check runs.
    if started_by_bus_dev(inv.env):
        raise Failure("an agent that bus-dev started may not change preferences", "say in your answer what you need")
