"""Where tools keep their caches, and which of the user's entries a confined process needs."""

from __future__ import annotations

import base64
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from busdev_runner.confinement.caches import uv_packages
from busdev_runner.confinement.home import folder_of, home_of
from busdev_runner.confinement.registries import text_of


class Downloads(NamedTuple):
    """Entries of one of the user's caches, as patterns below its folder."""

    folder: Path
    # A tool never changes these once they are complete, so a link to the read-only original will do.
    linked: Sequence[str] = ()
    # A tool writes these in place.
    copied: Sequence[str] = ()
    # Plain names of complete folders in which each file has to be a link of its own.
    mirrored: Sequence[str] = ()


_VARIABLES = (
    "BUN_INSTALL_CACHE_DIR",
    "CARGO_TARGET_DIR",
    "COREPACK_HOME",
    "CYPRESS_CACHE_FOLDER",
    "GOCACHE",
    "GOMODCACHE",
    "NPM_CONFIG_CACHE",
    "PIP_CACHE_DIR",
    "PLAYWRIGHT_BROWSERS_PATH",
    "POETRY_CACHE_DIR",
    "PRE_COMMIT_HOME",
    "PREK_HOME",
    "UV_CACHE_DIR",
    "YARN_CACHE_FOLDER",
    "npm_config_cache",
)
# Whole programs and models, in folders of ~/.cache that no variable above moves.
_PROGRAMS = {
    "bazelisk": ("downloads/*/*",),
    "deno": ("npm/*/*", "remote/*/*/*"),
    "electron": ("*",),
    "huggingface/hub": ("*--*",),
    "node-gyp": ("*",),
    "prisma": ("*/*",),
    "puppeteer": ("*/*",),
    "selenium": ("*/*/*",),
    "torch/hub": ("checkpoints/*",),
}
_UV_GIT = ("git-v*/db/*", "git-v*/checkouts/*/*")
_GO = tuple(f"cache/download/**/*.{kind}" for kind in ("info", "mod", "zip", "ziphash"))
_JAVA_PROJECTS = ("pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")


def cache_home(env: Mapping[str, str]) -> Path:
    return folder_of(env, "XDG_CACHE_HOME", ".cache")


def cargo_locks(env: Mapping[str, str]) -> list[Path]:
    """Cargo guards its cache with files that lie beside it, and parallel runs have to share them."""
    return [_cargo_home(env) / name for name in (".package-cache", ".package-cache-mutate")]


def gradle_cache(env: Mapping[str, str]) -> Path:
    return folder_of(env, "GRADLE_USER_HOME", ".gradle") / "caches"


def cache_folders(env: Mapping[str, str]) -> list[Path]:
    """Every folder that the sandbox has one of its own for."""
    home = home_of(env)
    folders = [
        cache_home(env),
        home / ".cache",
        home / ".npm",
        home / ".bun/install/cache",
        home / ".yarn/berry",
        folder_of(env, "XDG_DATA_HOME", ".local/share") / "pnpm/store",
        # `uvx` writes there, even to run a tool that it does not install.
        _uv_tools(env),
        _go_packages(env),
        _cargo_home(env) / "registry",
        _cargo_home(env) / "git",
        home / ".m2/repository",
        gradle_cache(env),
        *(Path(env[name]) for name in _VARIABLES if env.get(name)),
    ]
    return [folder for folder in folders if folder.is_absolute()]


def downloads(env: Mapping[str, str], ecosystems: Collection[str], folders: Sequence[Path]) -> Iterator[Downloads]:
    """For a project with manifests in `folders`. Nothing else of ~/.cache is shown: some tools keep a login there."""
    cache = cache_home(env)

    def place(variable: str, default: Path) -> Path:
        return Path(env.get(variable) or default)

    yield from (Downloads(cache / name, entries) for name, entries in _PROGRAMS.items())
    yield Downloads(place("PRE_COMMIT_HOME", cache / "pre-commit"), ["repo*"], ["db.db"])
    yield Downloads(place("PREK_HOME", cache / "prek"), ["hooks/*", "repos/*", "tools/*/*"])
    yield Downloads(place("PLAYWRIGHT_BROWSERS_PATH", cache / "ms-playwright"), ["*"])
    yield Downloads(place("CYPRESS_CACHE_FOLDER", cache / "Cypress"), ["*"])
    yield Downloads(place("COREPACK_HOME", cache / "node/corepack"), ["v*/*/*"], ["lastKnownGood.json"])
    yield Downloads(cache / "opencode", copied=["models.json"])
    # `uvx` is used in projects of any language.
    uv = place("UV_CACHE_DIR", cache / "uv")
    with suppress(OSError):  # uv may be cleaning it.
        entries, archives = uv_packages.needed(uv, folders)
        yield Downloads(uv, [*_UV_GIT, *entries], mirrored=archives)
    yield Downloads(_uv_tools(env), ["*"])
    if "python" in ecosystems:
        yield Downloads(place("POETRY_CACHE_DIR", cache / "pypoetry") / "virtualenvs", ["*-py*"], ["envs.toml"])
    if "node" in ecosystems:
        npm = place("npm_config_cache", folder_of(env, "NPM_CONFIG_CACHE", ".npm"))
        yield Downloads(npm / "_cacache", list(_npm_archives(folders)))
        yield Downloads(npm / "_npx", ["*"])
        # Yarn looks a module up by its archive's real path, which a link would change.
        archives = _found(r"berry/cache/([\w@][\w.@+-]*\.zip)", folders, ".pnp.cjs", ".pnp.data.json")
        yield Downloads(home_of(env) / ".yarn/berry/cache", copied=archives)
    if "go" in ecosystems:
        checksums = ["cache/download/sumdb/**/*"]
        yield Downloads(place("GOMODCACHE", _go_packages(env) / "mod"), _GO, checksums)
        yield Downloads(_go_packages(env) / "sumdb", copied=["*/latest"])
    if "rust" in ecosystems:
        crates = _found(r'(?m)^name = "([\w-]+)"', folders, "Cargo.lock")
        index = [f"index/*/.cache/{_index_path(name.lower())}" for name in crates]
        yield Downloads(_cargo_home(env) / "registry", ["cache/*/*.crate"], ["index/*/config.json", *index])
        yield Downloads(_cargo_home(env) / "git", ["db/*", "checkouts/*/*"])
    if any(os.path.lexists(folder / name) for folder in folders for name in _JAVA_PROJECTS):
        # Maven takes a file with no record of its origin for one that was installed by hand, and so uses it offline.
        rewritten = ["**/maven-metadata*", "**/resolver-status.properties", "**/*-SNAPSHOT*"]
        yield Downloads(home_of(env) / ".m2/repository", ["**/*-*.*"], rewritten)


def _cargo_home(env: Mapping[str, str]) -> Path:
    return folder_of(env, "CARGO_HOME", ".cargo")


def _uv_tools(env: Mapping[str, str]) -> Path:
    return Path(env.get("UV_TOOL_DIR") or folder_of(env, "XDG_DATA_HOME", ".local/share") / "uv/tools")


def _go_packages(env: Mapping[str, str]) -> Path:
    return Path(str(folder_of(env, "GOPATH", "go")).partition(os.pathsep)[0], "pkg")


def _found(pattern: str, folders: Sequence[Path], *names: str) -> list[str]:
    texts = (text_of(folder / name) for folder in folders for name in names)
    return list(dict.fromkeys(match for text in texts for match in re.findall(pattern, text)))


def _npm_archives(folders: Sequence[Path]) -> Iterator[str]:
    """npm's cache is too large to list, but `npm ci` finds an archive by the digest in the lock file."""
    for encoded in _found(r'"sha512-([\w+/]{86}==)"', folders, "package-lock.json", "npm-shrinkwrap.json"):
        with suppress(ValueError):
            digest = base64.b64decode(encoded).hex()
            yield f"content-v2/sha512/{digest[:2]}/{digest[2:4]}/{digest[4:]}"


def _index_path(crate: str) -> str:
    if len(crate) < 3:
        return f"{len(crate)}/{crate}"
    if len(crate) == 3:
        return f"3/{crate[0]}/{crate}"
    return f"{crate[:2]}/{crate[2:4]}/{crate}"
