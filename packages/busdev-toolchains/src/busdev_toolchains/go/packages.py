"""Where packages come from, and the caches that keep them."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from busdev_toolchains.machine import HOST, config_home, folder_of, hosts_in, named_folders, prefixes
from busdev_toolchains.protocol import Downloads, RegistrySources

REGISTRY_SOURCES = RegistrySources("GOPROXY|GOSUMDB", (), "GOPROXY|GOSUMDB")
_GO = tuple(f"cache/download/**/*.{kind}" for kind in ("info", "mod", "zip", "ziphash"))


def cache_folders(env: Mapping[str, str]) -> list[Path]:
    return [_go_packages(env), *named_folders(env, "GOCACHE", "GOMODCACHE")]


def downloads(env: Mapping[str, str], folders: Sequence[Path]) -> Iterator[Downloads]:
    checksums = ["cache/download/sumdb/**/*"]
    yield Downloads(folder_of(env, "GOMODCACHE", _go_packages(env) / "mod"), _GO, checksums)
    yield Downloads(_go_packages(env) / "sumdb", copied=["*/latest"])


def registry_settings(env: Mapping[str, str]) -> list[Path]:
    return [folder_of(env, "GOENV", config_home(env) / "go/env")]


def public_hosts(env: Mapping[str, str]) -> Iterator[str]:
    for root in (*prefixes(env, "go"), folder_of(env, "GOROOT", "go")):
        for pattern in (rb"\nGOPROXY=https://", rb"\nGOSUMDB="):
            yield from hosts_in(root / "go.env", pattern + HOST)


def _go_packages(env: Mapping[str, str]) -> Path:
    return Path(str(folder_of(env, "GOPATH", "go")).partition(os.pathsep)[0], "pkg")
