"""Where packages come from, and the cache that keeps them."""

import re
import shutil
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from busdev_toolchains.data import table, toml_or_nothing, toml_text
from busdev_toolchains.machine import config_home, folder_of, home_of, host_of, hosts_in, named_folders, text_of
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


def without_other_logins(env: Mapping[str, str], hosts: Iterable[str]) -> dict[Path, bytes]:
    hosts = set(hosts)
    stand_ins = {}
    for file in filter(Path.is_file, registry_settings(env)):
        settings = toml_or_nothing(text_of(file))
        install = table(settings, "install")
        if "registry" in install:
            install["registry"] = _with_login_for(hosts, install["registry"])
        scopes = table(install, "scopes")
        scopes |= {name: _with_login_for(hosts, registry) for name, registry in scopes.items()}
        stand_ins[file] = toml_text(settings).encode()
    return stand_ins


def public_hosts(env: Mapping[str, str]) -> list[str]:
    program = shutil.which("bun", path=env.get("PATH", ""))
    return hosts_in(Path(program), rb"https://(registry\.[a-z]+\.org)/") if program else []


def _with_login_for(hosts: Collection[str], registry: object) -> object:
    """A registry is a URL, or a table with a login and perhaps a URL."""
    url = str(registry.get("url", "") if isinstance(registry, dict) else registry)
    if host_of(url) in hosts:
        return registry
    return re.sub(r"://[^/]*@", "://", url) if url else {}
