"""Where tools keep their caches, and which of the user's entries a confined process needs."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from busdev_runner.confinement.home import folder_of, home_of
from busdev_toolchains import Downloads, toolchains

# Of tools that belong to no toolchain.
_VARIABLES = (
    "CYPRESS_CACHE_FOLDER",
    "PLAYWRIGHT_BROWSERS_PATH",
    "PRE_COMMIT_HOME",
    "PREK_HOME",
)
# Whole programs and models, in folders of ~/.cache that no variable above moves.
_PROGRAMS = {
    "bazelisk": ("downloads/*/*",),
    "electron": ("*",),
    "huggingface/hub": ("*--*",),
    "node-gyp": ("*",),
    "prisma": ("*/*",),
    "puppeteer": ("*/*",),
    "selenium": ("*/*/*",),
    "torch/hub": ("checkpoints/*",),
}


def cache_home(env: Mapping[str, str]) -> Path:
    return folder_of(env, "XDG_CACHE_HOME", ".cache")


def cache_locks(env: Mapping[str, str]) -> list[Path]:
    """The files beside the caches that parallel runs have to share."""
    return [file for each in toolchains().values() for file in each.cache_locks(env)]


def cache_folders(env: Mapping[str, str]) -> list[Path]:
    """Every folder that the sandbox has one of its own for."""
    home = home_of(env)
    folders = [
        cache_home(env),
        home / ".cache",
        *(folder for each in toolchains().values() for folder in each.cache_folders(env)),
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
    yield Downloads(cache / "opencode", copied=["models.json"])
    for name, toolchain in toolchains().items():
        yield from toolchain.shared_downloads(env, folders)
        if name in ecosystems:
            yield from toolchain.downloads(env, folders)
