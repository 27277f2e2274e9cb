"""The scripts `mvnw` and `gradlew`, which fetch and start the version of the tool that a project wants."""

import os
import re
from pathlib import Path

from busdev_toolchains.files import upwards

_DEEPEST = 6
_DOWNLOAD = re.compile(r"^\s*(?:distribution|wrapper)Url\s*[=:]\s*(\S+)", re.MULTILINE)


def program_for(root: Path, wrapper: str, tool: str) -> str:
    """Return, as shell text, the nearest wrapper, or else the installed tool."""
    for depth, folder in enumerate(list(upwards(root))[:_DEEPEST]):
        script = folder / wrapper
        if script.is_file():
            # One that was committed on Windows is not executable.
            shell = "" if os.access(script, os.X_OK) else "bash "
            return shell + _path(depth, wrapper)
    return tool


def programs(wrapper: str, tool: str) -> tuple[str, ...]:
    """Return all that `program_for` can give."""
    paths = [_path(depth, wrapper) for depth in range(_DEEPEST)]
    return (tool, *paths, *(f"{shell} {path}" for shell in ("bash", "sh") for path in paths))


def download_urls(properties: str) -> list[str]:
    return [url.replace("\\", "") for url in _DOWNLOAD.findall(properties)]


def _path(depth: int, wrapper: str) -> str:
    return ("../" * depth or "./") + wrapper
