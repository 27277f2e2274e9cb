"""Where packages come from, and the cache that keeps them."""

import json
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from busdev_toolchains.machine import HOST, cache_home, folder_of, found_in, home_of, hosts_in, named_folders, text_of
from busdev_toolchains.protocol import Downloads, RegistrySources

REGISTRY_SOURCES = RegistrySources("JSR_URL|NPM_CONFIG_REGISTRY", (".npmrc",), r"(@\S+:)?registry", "DENO_AUTH_TOKENS")
_NAME = r"(?:@\w[\w.-]*/)?\w[\w.-]*"


def cache_folders(env: Mapping[str, str]) -> list[Path]:
    return named_folders(env, "DENO_DIR")


def shared_downloads(env: Mapping[str, str], folders: Sequence[Path]) -> Iterator[Downloads]:
    yield Downloads(_cache(env) / "remote", ["*/*/*"])


def downloads(env: Mapping[str, str], folders: Sequence[Path]) -> Iterator[Downloads]:
    """Deno loads an npm package only if its real path is in the cache, so the project's are copied."""
    registries = _cache(env) / "npm"
    locked = found_in(rf'"({_NAME}@\d[a-zA-Z\d.+-]*)[^"]*": {{', folders, "deno.lock")
    named = found_in(rf"npm:/?({_NAME})", folders, "deno.json", "deno.jsonc", "import_map.json")
    named += [name for folder in folders for name in _dependencies(folder)]
    copied = []
    for registry in sorted(registries.glob("*")):
        for version in _versions(registry, locked, named):
            place = version.relative_to(registries)
            copied += [f"{place}/**/*", f"{place.parent}/registry.json"]
    yield Downloads(registries, copied=copied)


def registry_settings(env: Mapping[str, str]) -> list[Path]:
    return [home_of(env) / ".npmrc"]


def public_hosts(env: Mapping[str, str]) -> Iterator[str]:
    if program := shutil.which("deno", path=env.get("PATH", "")):
        yield from hosts_in(Path(program), rb"https://(registry\.[a-z]+\.org)/")
        yield from hosts_in(Path(program), rb"https://" + HOST + rb"/@std\b")


def _cache(env: Mapping[str, str]) -> Path:
    return folder_of(env, "DENO_DIR", cache_home(env) / "deno")


def _versions(registry: Path, locked: Sequence[str], named: Sequence[str]) -> Iterator[Path]:
    """The folders of the locked versions. Of a package that is not locked, those of all versions and what they need."""
    pairs = [entry.rsplit("@", 1) for entry in locked]
    yield from (registry / name / version for name, version in pairs if (registry / name / version).is_dir())
    seen = {name for name, _ in pairs}
    pending = list(named)
    while pending:
        name = pending.pop()
        if name not in seen:
            seen.add(name)
            for version in sorted((registry / name).glob("[0-9]*")):
                yield version
                pending += _dependencies(version)


def _dependencies(folder: Path) -> list[str]:
    try:
        package = json.loads(text_of(folder / "package.json"))
        names = [name for key in package if key.lower().endswith("dependencies") for name in package[key]]
        return [name for name in names if re.fullmatch(_NAME, name)]
    except (ValueError, TypeError, AttributeError):
        return []
