"""Node.js, with npm, pnpm or yarn, and their workspaces."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from busdev_toolchains.checkouts import Checkouts

_LOCKS = ("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock")
MANIFESTS = ("package.json", "pnpm-workspace.yaml", *_LOCKS)
_DECLARING = re.compile(r".*[dD]ependencies.*|name|bin|overrides|packageManager|pnpm|resolutions|workspaces")
# JavaScript and declarations are more often compiled from the project's own sources, so those need a telling name.
_GENERATED = re.compile(r".*(?<!\.d)\.[cm]?tsx?|.*-env\.d\.ts|(.*[._-])?(generated|gen|version)(\.d\.ts|\.[cm]?js)")
_PLUG_AND_PLAY = (".pnp.cjs", ".pnp.data.json", ".pnp.loader.mjs")
# pnpm's launchers and its record of the workspace hold absolute paths.
_NAMING_PATHS = (".bin/*", ".modules.yaml", ".pnpm-workspace-state*.json", ".pnpm/node_modules/.bin/*")


def declared(name: str, text: str) -> object:
    """Of package.json, all but the scripts and the settings of tools."""
    package = json.loads(text) if name == "package.json" else None
    if not isinstance(package, dict):
        return text
    return {key: value for key, value in package.items() if _DECLARING.fullmatch(key)}


def is_install(folder: Path) -> bool:
    """`node_modules`, and what yarn keeps in its place."""
    return folder.name in ("node_modules", ".yarn")


def is_needed(path: Path) -> bool:
    """Generated modules, and yarn's map of the packages."""
    return path.name in (*_LOCKS, *_PLUG_AND_PLAY) or bool(_GENERATED.fullmatch(path.name))


def finish(checkouts: Checkouts, installs: list[str], files: list[str]) -> Mapping[str, Path]:
    """A workspace's links are relative, and so lead to the new checkout's packages as they are."""
    moves = checkouts.moves
    for folder in installs:
        for path in [path for name in _NAMING_PATHS for path in (checkouts.target / folder).glob(name)]:
            moves.rewrite(path)
    return {}


def also_used(checkouts: Checkouts, installs: list[str]) -> list[Path]:
    """Node.js also looks for a package in each folder above the checkout."""
    return [folder / "node_modules" for folder in checkouts.source.parents]


def environment(checkouts: Checkouts, installs: list[str], manifests: list[str]) -> Mapping[str, str]:
    """Node.js finds packages from the file that asks, so it needs none."""
    return {}
