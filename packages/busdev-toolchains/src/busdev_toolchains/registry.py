"""The toolchains that are installed. The built-in ones are found by entry point, like any other."""

from collections.abc import Mapping
from functools import cache
from typing import Any, cast

from busdev_toolchains.protocol import Toolchain

# These say what the `test` task is, as tox.ini does.
_TASK_FILES = r"[Tt]askfile(?:\.dist)?\.ya?ml|\.?mise\.toml|\.justfile"


class _WithDefaults:
    """A toolchain, completed with the protocol's defaults."""

    def __init__(self, given: object) -> None:
        self._given = given

    def __getattr__(self, name: str) -> Any:
        if hasattr(self._given, name):
            return getattr(self._given, name)
        return getattr(Toolchain(), name)


@cache
def toolchains() -> Mapping[str, Toolchain]:
    """Return each toolchain by name, from the lowest `RANK` to the highest."""
    from importlib.metadata import entry_points

    points = entry_points(group="busdev.toolchains")
    found = {point.name: cast("Toolchain", _WithDefaults(point.load())) for point in points}
    return dict(sorted(found.items(), key=lambda pair: (pair[1].RANK, pair[0])))


def settings_pattern() -> str:
    """Return a regular expression for the file names of every toolchain's test and lint settings."""
    patterns = [f"(?:{each.TEST_SETTINGS})" for each in toolchains().values() if each.TEST_SETTINGS]
    return "|".join([*patterns, _TASK_FILES])
