"""Sorts the new files of a flow by rules, so that an agent is paid only for the doubtful ones."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath

# Output, whatever folder it is in.
_CACHE_FOLDER = re.compile(
    r"__pycache__|\.(mypy|pytest|ruff|parcel)[_-]cache|\.(gradle|hypothesis|next|nox|nyc_output|tox|turbo)"
)
_CACHE_FILE = re.compile(r"\.(coverage|DS_Store|eslintcache)")
_CACHE_SUFFIXES = (".pyc", ".tsbuildinfo")
# Output too, except among test data.
_INSTALLED_FOLDER = re.compile(r"node_modules|htmlcov|[\w.-]+\.egg-info")
_COMPILED_SUFFIXES = (".o", ".class")
_CACHE_SIGNS = ("CACHEDIR.TAG", "pyvenv.cfg")
# A folder of this name is output if it stands beside one of these files.
_BUILD_FOLDERS = {
    "build": ("build.gradle", "build.gradle.kts", "setup.py"),
    "coverage": ("package.json",),
    "dist": ("package.json", "pyproject.toml", "setup.py"),
    "target": ("Cargo.toml", "pom.xml"),
}
_DOUBTFUL_FOLDERS = {*_BUILD_FOLDERS, "logs", "node_modules", "out", "scratch", "temp", "tmp", "vendor", "venv"}
_DOUBTFUL_NAME = re.compile(r"^(debug|repro|scratch|te?mp)([\d._-]|$)|[._ -](backup|bak|copy|old|orig|te?mp)(\.|$)|~$")
_SECRET_NAME = re.compile(r"^\.env|(^|[._-])(credentials?|secrets?|local)([._-]|$)|\.(key|pem|p12|pfx)$|^id_[a-z\d]+$")
_TEST_DATA = {"__fixtures__", "__snapshots__", "fixture", "fixtures", "golden", "snapshots", "testdata"}
_SOURCE_OR_DOC = re.compile(
    r".+\.(adoc|bash|c|cc|cjs|clj|cpp|cs|css|cts|dart|erl|ex|exs|go|graphql|h|hpp|hs|java|js|jsx|kt|kts|lua|md|mdx"
    r"|mjs|mk|ml|mts|php|pl|proto|py|pyi|r|rb|rs|rst|scala|scss|sh|svelte|swift|tf|ts|tsx|vue|zig)"
)
_PROJECT_FILE = re.compile(
    r"(changelog|dockerfile|gemfile|license|makefile|readme)(\.\w+)?|\.(editorconfig|gitattributes|gitignore|gitkeep)"
    r"|(cargo|poetry|uv|yarn)\.lock|(cargo|pyproject)\.toml|go\.(mod|sum)|package(-lock)?\.json|pnpm-lock\.yaml"
    r"|cmakelists\.txt|requirements[\w-]*\.txt|tsconfig[\w.]*\.json|pom\.xml|py\.typed"
)
_LARGE_BYTES = 1 << 20


@dataclass(frozen=True)
class Sorted:
    """What is in neither is simply kept."""

    # Build output and caches, each with the line of .gitignore that covers it.
    output: dict[str, str]
    doubtful: list[str]


def sort_new_files(root: Path, new: Iterable[str], tracked: Collection[str]) -> Sorted:
    """Sort new paths below `root`. What is `tracked` there shows what this project keeps."""
    # There may be very many, and a path object is slow to make.
    by_folder = defaultdict(list)
    for name in tracked:
        by_folder[name.rpartition("/")[0] or "."].append(name)
    folders = {folder for parent in map(PurePosixPath, by_folder) for folder in (parent, *parent.parents)}

    @cache
    def suffixes_in(folder: PurePosixPath) -> set[str]:
        return {PurePosixPath(name).suffix for name in by_folder[str(folder)]}

    output, doubtful = {}, []
    for name in new:
        path = PurePosixPath(name)
        new_folders = [folder for folder in reversed(path.parents[:-1]) if folder not in folders]
        has_peer = path.suffix != "" and path.suffix in suffixes_in(path.parent)
        if not has_peer and (line := _ignore_line(root, path, new_folders)):
            output[name] = line
        elif name.endswith("/") or not _belongs(root, path, new_folders, has_peer=has_peer):
            doubtful.append(name)
    return Sorted(output, doubtful)


def _ignore_line(root: Path, path: PurePosixPath, new_folders: list[PurePosixPath]) -> str | None:
    is_test_data = not _TEST_DATA.isdisjoint(path.parts)
    for folder in new_folders:
        if _CACHE_FOLDER.fullmatch(folder.name):
            return f"{folder.name}/"
        signs = [root / folder / sign for sign in _CACHE_SIGNS]
        signs += [root / folder.parent / manifest for manifest in _BUILD_FOLDERS.get(folder.name, ())]
        is_output = _INSTALLED_FOLDER.fullmatch(folder.name) or any(map(os.path.lexists, signs))
        if is_output and not is_test_data and str(folder).isprintable():
            return f"/{_literal(folder)}/"
    if _CACHE_FILE.fullmatch(path.name):
        return path.name
    if path.suffix in _CACHE_SUFFIXES or (path.suffix in _COMPILED_SUFFIXES and not is_test_data):
        return f"*{path.suffix}"
    return None


def _belongs(root: Path, path: PurePosixPath, new_folders: list[PurePosixPath], *, has_peer: bool) -> bool:
    name, file = path.name.lower(), root / path
    if file.is_symlink() or any(folder.name.lower() in _DOUBTFUL_FOLDERS for folder in new_folders):
        return False
    if _PROJECT_FILE.fullmatch(name):
        return True
    if _DOUBTFUL_NAME.search(name) or _SECRET_NAME.search(name) or not file.is_file():
        return False
    # All sorts of files lie at the top, so a peer there says nothing.
    is_usual = (has_peer and len(path.parts) > 1) or not _TEST_DATA.isdisjoint(path.parts)
    return bool(is_usual or _SOURCE_OR_DOC.fullmatch(name)) and file.stat().st_size <= _LARGE_BYTES


def _literal(path: PurePosixPath) -> str:
    return re.sub(r"[\\*?\[]", r"\\\g<0>", str(path))


def gitignore_with(root: Path, lines: Iterable[str]) -> str:
    """The text of `root`'s .gitignore with these lines at its end."""
    file = root / ".gitignore"
    before = os.fsdecode(file.read_bytes()) if file.exists() else ""
    end = "\r\n" if "\r\n" in before else "\n"
    missing = [line for line in lines if line not in before.splitlines()]
    return (
        before + end * bool(missing and before and not before.endswith("\n")) + "".join(line + end for line in missing)
    )
