"""Finds the commands that this package declares, and loads no more than the group that is asked for."""

from __future__ import annotations

from importlib import import_module

from busdev_runner import DECLARED, Command

_MODULES = {
    "tokens": "commands.flow_steps",
    "flow run": "commands.flow_steps",
    "task run": "commands.flow_steps",
    "task": "steps.task",
    "feature": "steps.feature",
    "milestone": "steps.milestone",
    "lifecycle": "steps.lifecycle",
}


def find_command(name: str) -> Command | None:
    if (module := _MODULES.get(name) or _MODULES.get(name.partition(" ")[0])) is None:
        return None
    import_module(f"busdev_workflows.{module}")
    found = DECLARED.get(name)
    # A higher package may add to a group, as the driver adds `feature advance`.
    return found if found and found.function.__module__.startswith("busdev_workflows.") else None
