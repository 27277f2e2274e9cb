"""Where packages come from, and the cache that keeps them."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from busdev_toolchains.machine import config_home, folder_of, home_of, hosts_in, named_folders
from busdev_toolchains.protocol import RegistrySources

REGISTRY_SOURCES = RegistrySources(
    "BUN_CONFIG_REGISTRY",
    ("bunfig.toml",),
    r"registry|install\.registry url|install\.scopes .+",
    "BUN_CONFIG_TOKEN",
)


def home_files(env: Mapping[str, str]) -> list[Path]:
    return [folder_of(env, "BUN_INSTALL", ".bun") / "bin"]


def cache_folders(env: Mapping[str, str]) -> list[Path]:
    return [folder_of(env, "BUN_INSTALL", ".bun") / "install/cache", *named_folders(env, "BUN_INSTALL_CACHE_DIR")]


def registry_settings(env: Mapping[str, str]) -> list[Path]:
    return [home_of(env) / ".bunfig.toml", config_home(env) / ".bunfig.toml"]


def public_hosts(env: Mapping[str, str]) -> list[str]:
    program = shutil.which("bun", path=env.get("PATH", ""))
    return hosts_in(Path(program), rb"https://(registry\.[a-z]+\.org)/") if program else []
