"""What a project may need of uv's cache. uv cannot install from a linked folder, and the whole cache is too large."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from busdev_toolchains.machine import text_of

# Any word in these may be the name of a package.
_NAMING = ("pyproject.toml", "*requirements*.txt", "tox.ini", "noxfile.py", "Makefile", "[Jj]ustfile", ".bus/dev/*")
# Build backends ask for these only while they run.
_ALWAYS = ("editables", "setuptools", "wheel")
_WORD = re.compile(r"[A-Za-z\d][\w.-]*")
_LOCKED = re.compile(r'(?m)^name = "([\w.-]+)"\s+version = "([^"]+)"')
_REQUIRED = re.compile(r"(?m)^Requires-Dist: ([\w.-]+)(?!.*extra ==)")
# Of a package that no lock file pins, the versions that the user fetched last.
_MOST_VERSIONS = 3


def needed(cache: Path, projects: Sequence[Path]) -> tuple[list[str], list[str]]:
    """The entries that describe packages, and the folders that hold them unpacked. All are relative to `cache`."""
    places = _folders_by_package(cache)
    if not places:
        return [], []
    entries: set[Path] = set()
    for project in projects:
        for name, version in _LOCKED.findall(text_of(project / "uv.lock")):
            entries.update(_entries(places.get(_normalized(name), ()), version))
    texts = (text_of(file) for project in projects for pattern in _NAMING for file in project.glob(pattern))
    waiting = {*_ALWAYS, *(_normalized(word) for text in texts for word in set(_WORD.findall(text)))}
    seen: set[str] = set()
    while waiting := (waiting - seen) & places.keys():
        seen |= waiting
        found = [entry for name in waiting for entry in _entries(places[name], None)]
        entries.update(found)
        waiting = {name for entry in found for name in _requirements(entry)}
    entries.update(entry for revision in cache.glob("sdists-v*/git/*/*") for entry in _listed(revision))
    archives = {"/".join(entry.readlink().parts[-2:]) for entry in entries if entry.is_symlink()}
    indexes = [*cache.glob("simple-v*/pypi"), *cache.glob("simple-v*/index/*")]
    listings = [index / f"{name}.rkyv" for index in indexes for name in seen]
    names = [str(path).removeprefix(f"{cache}/") for path in (*entries, *listings)]
    return names, [name for name in archives if re.fullmatch(r"archive-v\d+/[\w-]+", name)]


def _normalized(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _folders_by_package(cache: Path) -> dict[str, list[str]]:
    places: dict[str, list[str]] = {}
    for pattern in ("wheels-v*/pypi", "wheels-v*/index/*", "sdists-v*/pypi", "sdists-v*/index/*"):
        for index in cache.glob(pattern):
            with suppress(OSError):
                for name in os.listdir(index):  # noqa: PTH208 - there are thousands
                    places.setdefault(name, []).append(f"{index}/{name}")
    return places


def _entries(folders: Sequence[str], version: str | None) -> Iterator[Path]:
    """A wheel's entries are named VERSION-TAGS. A source's folder is named VERSION, and has one for each build."""
    for folder in folders:
        entries = _listed(Path(folder))
        if version:
            versions = [version]
        else:
            newest_first = sorted(entries, key=lambda entry: -entry.lstat().st_mtime)
            versions = list(dict.fromkeys(entry.name.partition("-")[0] for entry in newest_first))[:_MOST_VERSIONS]
        for entry in entries:
            if entry.name.partition("-")[0] in versions:
                yield from _below(entry, depth=2)


def _below(entry: Path, depth: int) -> Iterator[Path]:
    if depth and entry.is_dir() and not entry.is_symlink():
        for inner in _listed(entry):
            yield from _below(inner, depth - 1)
    else:
        yield entry


def _listed(folder: Path) -> list[Path]:
    try:
        return [path for path in folder.iterdir() if not path.name.endswith(".lock")]
    except OSError:
        return []


def _requirements(entry: Path) -> Iterator[str]:
    if entry.is_symlink():
        for file in entry.glob("*.dist-info/METADATA"):
            yield from map(_normalized, _REQUIRED.findall(text_of(file)))
