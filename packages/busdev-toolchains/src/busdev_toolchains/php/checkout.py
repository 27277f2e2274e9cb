"""PHP. Composer's autoloader finds the project from its own place, so a copy of `vendor` works as it is."""

import json
from collections.abc import Mapping
from pathlib import Path

from busdev_toolchains.checkouts import Checkouts

MANIFESTS = ("composer.json", "composer.lock")
_DESCRIBING = ("authors", "description", "funding", "homepage", "keywords", "license", "scripts", "support")


def declared(name: str, text: str) -> object:
    """Of composer.json, all but the scripts and what only describes the package."""
    manifest = json.loads(text) if name == "composer.json" else None
    if not isinstance(manifest, dict):
        return text
    return {key: value for key, value in manifest.items() if key not in _DESCRIBING}


def is_install(folder: Path) -> bool:
    """`vendor`, by whatever name."""
    return (folder / "autoload.php").is_file() and (folder / "composer").is_dir()


def is_needed(path: Path) -> bool:
    """A library's project often ignores its lock file."""
    return path.name == "composer.lock"


def finish(checkouts: Checkouts, installs: list[str], files: list[str]) -> Mapping[str, Path]:
    """Links to a monorepo's other packages are relative too."""
    return {}


def also_used(checkouts: Checkouts, installs: list[str]) -> list[Path]:
    """Nothing outside the checkout."""
    return []


def environment(checkouts: Checkouts, installs: list[str], manifests: list[str]) -> Mapping[str, str]:
    """PHP needs none."""
    return {}
