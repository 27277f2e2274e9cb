"""The hooks that a repository has: files in its hooks' folder, and the commands in its settings."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from busdev_gitops.settings import Settings

# Git 2.54 and later run a `hook.NAME.command` too.
_KEYS = r"core\.hookspath|hook\..*\.command"


class HookSources(NamedTuple):
    """The files by the name of their hook, and the commands by the key of their setting."""

    files: dict[str, Path]
    commands: dict[str, str]


def hook_sources(settings: Settings, root: Path, common_dir: Path, env: Mapping[str, str]) -> HookSources:
    """Return the hooks of a repository."""
    commands = dict(settings.like(_KEYS))
    folder = common_dir / "hooks"
    if (named := commands.pop("core.hookspath", None)) is not None:
        # Git looks for the hooks of an empty setting in the root of the file system.
        folder = root / expand_home(named or "/", env)
    files = {}
    with suppress(OSError):
        # No hook has a dot in its name, and the samples do.
        files = {path.name: path for path in folder.iterdir() if "." not in path.name and _is_program(path)}
    return HookSources(files, commands)


def expand_home(path: str, env: Mapping[str, str]) -> Path:
    """Read a leading tilde as git does."""
    if path.startswith("~/"):
        return Path(env.get("HOME", "/"), path[2:])
    return Path(os.path.expanduser(path))  # noqa: PTH111 - Path.expanduser raises for an unknown user


def _is_program(path: Path) -> bool:
    return os.access(path, os.X_OK) and not path.is_dir()
