"""Where packages come from, and the caches that keep them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from busdev_toolchains.machine import HOST, folder_of, found_in, hosts_in, named_folders, prefixes
from busdev_toolchains.protocol import Downloads, RegistrySources

REGISTRY_SOURCES = RegistrySources(
    r"CARGO_REGISTRIES_\w+_INDEX",
    (".cargo/config.toml",),
    r"index|registry|registries \S+",
    r"CARGO_REGISTRIES_\w+_TOKEN",
)
_CARGO_FOLDER = re.compile(r"^\s*(?:directory|local-registry)\s*=\s*[\"']([^\"']+)", re.MULTILINE)


def cache_folders(env: Mapping[str, str]) -> list[Path]:
    return [_cargo_home(env) / "registry", _cargo_home(env) / "git", *named_folders(env, "CARGO_TARGET_DIR")]


def cache_locks(env: Mapping[str, str]) -> list[Path]:
    """Cargo guards its cache with files that lie beside it, and parallel runs have to share them."""
    return [_cargo_home(env) / name for name in (".package-cache", ".package-cache-mutate")]


def downloads(env: Mapping[str, str], folders: Sequence[Path]) -> Iterator[Downloads]:
    crates = found_in(r'(?m)^name = "([\w-]+)"', folders, "Cargo.lock")
    index = [f"index/*/.cache/{_index_path(name.lower())}" for name in crates]
    yield Downloads(_cargo_home(env) / "registry", ["cache/*/*.crate"], ["index/*/config.json", *index])
    yield Downloads(_cargo_home(env) / "git", ["db/*", "checkouts/*/*"])


def registry_settings(env: Mapping[str, str]) -> list[Path]:
    return [_cargo_home(env) / "config.toml", _cargo_home(env) / "config"]


def registry_folders(file: Path, text: str) -> list[Path]:
    return [file.parent.parent / path for path in _CARGO_FOLDER.findall(text)]


def public_hosts(env: Mapping[str, str]) -> Iterator[str]:
    """Cargo knows the index, which sends it on to another host of the same domain."""
    rustup = folder_of(env, "RUSTUP_HOME", ".rustup")
    for prefix in (*prefixes(env, "cargo"), *rustup.glob("toolchains/*")):
        for host in hosts_in(prefix / "bin/cargo", rb"sparse\+https://index\." + HOST):
            yield f"*.{host}"
            return


def _cargo_home(env: Mapping[str, str]) -> Path:
    return folder_of(env, "CARGO_HOME", ".cargo")


def _index_path(crate: str) -> str:
    if len(crate) < 3:
        return f"{len(crate)}/{crate}"
    if len(crate) == 3:
        return f"3/{crate[0]}/{crate}"
    return f"{crate[:2]}/{crate[2:4]}/{crate}"
