"""Rust. Cargo judges freshness by a file's time, so a checkout never builds where another did."""

from collections.abc import Mapping
from pathlib import Path

from busdev_toolchains.checkouts import Checkouts, hide_from_git

MANIFESTS = ("Cargo.toml", "Cargo.lock")
_VARIABLES = ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR")


def declared(name: str, text: str) -> object:
    """All of it."""
    return text


def is_install(folder: Path) -> bool:
    """What `cargo vendor` writes."""
    return folder.name == "vendor" and any(folder.glob("*/.cargo-checksum.json"))


def is_needed(path: Path) -> bool:
    """Generated sources, and the lock file that a library ignores."""
    return path.suffix == ".rs" or path.name == "Cargo.lock"


def finish(checkouts: Checkouts, installs: list[str], files: list[str]) -> Mapping[str, Path]:
    """A project whose builds go elsewhere may have no rule that ignores `target`."""
    if target := _own_target(checkouts):
        hide_from_git(target)
    return {}


def also_used(checkouts: Checkouts, installs: list[str]) -> list[Path]:
    """Cargo's own settings. What it downloads is pinned by the lock file."""
    return [path for path in _settings_files(checkouts) if not path.is_relative_to(checkouts.source)]


def environment(checkouts: Checkouts, installs: list[str], manifests: list[str]) -> Mapping[str, str]:
    """Build inside the new checkout, where the user has one folder for all builds."""
    target = _own_target(checkouts)
    return dict.fromkeys(_VARIABLES, str(target)) if target else {}


def _own_target(checkouts: Checkouts) -> Path | None:
    env = checkouts.env
    if not any((checkouts.target / name).is_file() for name in _manifests_near(checkouts)):
        return None
    configs = [path.read_bytes() for path in _settings_files(checkouts)]
    is_shared = any(map(env.get, _VARIABLES)) or any(b"target-dir" in text or b"build-dir" in text for text in configs)
    return checkouts.target / checkouts.scope / "target" if is_shared else None


def _settings_files(checkouts: Checkouts) -> list[Path]:
    env = checkouts.env
    module = checkouts.source / checkouts.scope
    homes = [Path(env.get("CARGO_HOME") or Path(env.get("HOME", "/"), ".cargo"))]
    homes += [folder / ".cargo" for folder in (module, *module.parents)]
    return [path for home in homes for name in ("config.toml", "config") if (path := home / name).is_file()]


def _manifests_near(checkouts: Checkouts) -> list[Path]:
    below = (checkouts.target / checkouts.scope).glob("*/Cargo.toml")
    return [*(up / "Cargo.toml" for up in checkouts.upwards), *below]
