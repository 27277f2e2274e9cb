"""Where Hex's packages come from, and the cache that keeps them."""

import gzip
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from busdev_toolchains.machine import HOST, cache_home, data_home, folder_of, home_of, hosts, named_folders, prefixes
from busdev_toolchains.protocol import Downloads, RegistrySources

REGISTRY_SOURCES = RegistrySources(r"HEX_(MIRROR|CDN|TRUSTED_MIRROR)(_URL)?")
_REPOSITORY_MODULE = "ebin/Elixir.Hex.Repo.beam"


def home_files(env: Mapping[str, str]) -> list[Path]:
    """Mix keeps Hex and Rebar in its folder. Hex's own has the key that publishes, and stays hidden."""
    installs = [home_of(env) / name for name in (".elixir-install", ".kiex")]
    return [*_mix_homes(env), *installs, *named_folders(env, "MIX_ARCHIVES", "MIX_REBAR3")]


def cache_folders(env: Mapping[str, str]) -> list[Path]:
    return [folder_of(env, "HEX_HOME", ".hex")]


def downloads(env: Mapping[str, str], folders: Sequence[Path]) -> Iterator[Downloads]:
    for cache in (*cache_folders(env), cache_home(env) / "hex"):
        yield Downloads(cache, ["packages/*/*.tar"], ["cache.ets"])


def public_hosts(env: Mapping[str, str]) -> Iterator[str]:
    """Hex is an archive of the user's, or a system's package."""
    archives = [*named_folders(env, "MIX_ARCHIVES"), *(home / "archives" for home in _mix_homes(env))]
    files = [file for folder in archives for file in folder.glob(f"hex*/hex*/{_REPOSITORY_MODULE}")]
    files += [file for prefix in prefixes(env, "elixir") for file in prefix.glob(f"lib/hex*/{_REPOSITORY_MODULE}")]
    for file in files:
        with suppress(OSError, EOFError, zlib.error):
            yield from hosts(re.search(rb"https://(?=repo\.)" + HOST, _literals(file.read_bytes())))


def _literals(module: bytes) -> bytes:
    """A compiled module may be compressed, and before OTP 28 its table of literals is, after two sizes."""
    if module.startswith(b"\x1f\x8b"):
        module = gzip.decompress(module)
    table = module.partition(b"LitT")[2]
    return zlib.decompressobj().decompress(table[8:]) if any(table[4:8]) else table


def _mix_homes(env: Mapping[str, str]) -> list[Path]:
    return named_folders(env, "MIX_HOME") or [home_of(env) / ".mix", data_home(env) / "mix"]
