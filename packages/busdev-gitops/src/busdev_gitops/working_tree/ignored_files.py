"""Sorting a checkout's ignored files: those that its checks need, tool caches, and the rest."""

import os
import re
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import NamedTuple

from busdev_gitops.nesting import deepest_first
from busdev_gitops.pathspecs import folders_of
from busdev_gitops.repository import Repository
from busdev_gitops.working_tree.dirty import ignored

_CACHE = re.compile(
    r"(^|/)(__pycache__|\.(\w+[_-])?cache|\.(benchmarks|eslintcache|hypothesis|nox|nyc_output|tap|tox|turbo|DS_Store)"
    r"|\.coverage[^/]*|coverage(\.xml)?|htmlcov|[^/]*\.(pyc|tsbuildinfo)|\.bus-dev\.lock[^/]*|\.bus/\.\w+)(/|$)"
)
_GENERATED_FOLDER = re.compile(r"_*(generated|gen)_*")
_SECRET = re.compile(
    r"^\.?env\b|(^|[._-])(secrets?|credentials?|passwords?|keys?|tokens?|private|local)([._-]|$)", re.I
)
# Built in place by an install. A copy would be tested instead of the sources that it was built from.
_EXTENSIONS = (".so", ".pyd", ".node")

# Without these a shim would start another version. mise's local settings stay behind, as they often hold secrets.
_TOOL_VERSIONS = re.compile(r"\.tool-versions|\.?mise\.toml|\.nvmrc|\.(go|java|node|ruby)-version")


class Needed(NamedTuple):
    """The ignored paths to copy, and which ecosystem's install each of some folders is."""

    paths: list[str]
    installs: dict[str, str]
    # False if the copy will lack something that only an installer makes.
    complete: bool
    # All that Git ignores there.
    ignored: set[str]


def needed(source: Repository, skip: Collection[str]) -> Needed:
    """Choose what a new checkout gets. What is not known to be needed stays behind: it may be a build, or a secret."""
    from busdev_gitops.working_tree.ecosystems import ecosystems

    @cache
    def installer(folder: str) -> str | None:
        return next((name for name, each in ecosystems().items() if each.is_install(source.root / folder)), None)

    skipped = {path.rstrip("/") for path in skip}
    paths, installs, complete = [], {}, True
    entries = ignored(source)
    hooks = _hook_folders(source) if entries else set()
    for entry in sorted(entries):
        path = entry.rstrip("/")
        # Git lists the entries of a folder that ignores itself, as a virtual environment does, and not the folder.
        around = [*reversed([folder[:-1] for folder in folders_of(path)]), path]
        install = next(((at, name) for at in around if (name := installer(at))), None)
        if not skipped.isdisjoint(around):
            complete = complete and not install
        elif install:
            installs[install[0]] = install[1]
            paths.append(path)
        elif not hooks.isdisjoint(around):
            paths.append(path)
        elif inside := [folder for folder in hooks if folder.startswith(f"{path}/")]:
            paths += inside
        elif path.endswith(_EXTENSIONS):
            complete = False
        elif not _SECRET.search(name := Path(path).name) and not is_tool_cache(path):
            is_generated = entry.endswith("/") and _GENERATED_FOLDER.fullmatch(name)
            is_wanted = is_generated or _TOOL_VERSIONS.fullmatch(name)
            if is_wanted or any(each.is_needed(source.root / path) for each in ecosystems().values()):
                paths.append(path)
    return Needed(paths, installs, complete, entries)


def is_tool_cache(path: str) -> bool:
    """Tell whether a path is, or is in, a cache or a report that a tool makes again when it is missing."""
    return bool(_CACHE.search(path))


def left_behind(source: Repository, checkout: Repository) -> list[str]:
    """Return the ignored paths of `source` that `checkout` lacks, tool caches aside. Likely secrets come first."""
    paths = [path for path in ignored(source) if not is_tool_cache(path) and not os.path.lexists(checkout.root / path)]
    return sorted(paths, key=lambda path: (not _SECRET.search(Path(path).name), path))


def _hook_folders(source: Repository) -> set[str]:
    """A relative `core.hooksPath` is looked for in each worktree, and Git says nothing if it is not there."""
    named = ((prefix, each.settings().text("core.hookspath")) for prefix, each in deepest_first(source))
    return {os.path.normpath(prefix + path) for prefix, path in named if path and not path.startswith(("/", "~"))}
