"""The toolchains that are installed. The built-in ones are found by entry point, like any other."""

from collections.abc import Mapping
from functools import cache
from typing import Any


@cache
def toolchains() -> Mapping[str, Any]:
    from importlib.metadata import entry_points

    return {point.name: point.load() for point in entry_points(group="busdev.toolchains")}
