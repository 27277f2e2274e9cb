"""The kinds of step, one module each.

A module has `run(step: StepContext)`, and may have `validate(inv, module, token)`, which raises for
anything that can be known to be wrong before the run starts.
"""

from __future__ import annotations

from importlib import import_module
from types import ModuleType

from busdev_tokens import Step


def implementation(token: Step) -> ModuleType:
    """The module that carries out a step."""
    name = {"prompt": "action", "script": "script"}.get(token.kind, token.name)
    return import_module(f"{__name__}.{name}")
