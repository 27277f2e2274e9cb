"""The one registry of steps. It holds how to load each, so a command imports only the steps that it runs."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from typing import Any

_BUILT_IN = ("plan", "spec", "work", "e2e", "triage", "stage", "commit", "action", "script", "agent", "check")


@cache
def _built_in(name: str) -> object:
    return import_module(f"busdev_runner.steps.{name}").STEP


_LOADERS: dict[str, Callable[[], object]] = {name: partial(_built_in, name) for name in _BUILT_IN}


def register(name: str, load: Callable[[], object]) -> None:
    """`load` gives the `Step` of that name."""
    _LOADERS[name] = load


def step_names() -> list[str]:
    return sorted(_LOADERS)


def load_step(name: str) -> Any:
    """The `Step` of that name; None if there is none."""
    return _LOADERS[name]() if name in _LOADERS else None
