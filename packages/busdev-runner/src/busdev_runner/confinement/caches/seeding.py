"""Putting the user's downloads into the sandbox's cache: as links to the read-only originals, or as copies."""

from __future__ import annotations

import fnmatch
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from busdev_lock import lock_file
from busdev_sandbox import Replacement, original_path
from busdev_toolchains import Downloads

# A tool has to be able to write these.
_IN_PROGRESS = (".lock", ".lastUpdated", ".part", ".partial", ".tmp")


def seed(folder: Path, place: Path, downloads: Downloads, record: Path) -> None:
    """Bring `place`, a relative path in `folder`, up to date. `record` lists the links, where no process can see it."""
    own = Replacement(folder)
    source = str(downloads.folder.resolve())
    prefix = "".join(f"{part}/" for part in place.parts)
    copied = set(_matching(source, downloads.copied))
    linked = set(_matching(source, downloads.linked)) - copied
    with record.open("a+b") as file:
        lock_file(file)
        file.seek(0)
        earlier = set(os.fsdecode(file.read()).split("\0")[:-1])
        # Links that another branch's lock file asked for stay, as a parallel run may be using them.
        gone = {name for name in earlier - linked if not os.path.lexists(f"{source}/{name}")}
        # First, as a tool that finds the other entries takes these folders for complete.
        mirrored = set()
        for name in downloads.mirrored:
            with suppress(OSError):
                if f"{name}/" not in earlier or not os.path.lexists(folder / place / name):
                    _mirror(own, prefix + name, f"{source}/{name}")
                mirrored.add(f"{name}/")
        if new := (linked | mirrored) - earlier:
            file.write(_as_record(new))
            file.flush()
        # An entry that cannot be made is only a miss, which the tool reports.
        for name in gone:
            with suppress(OSError):
                if name.endswith("/"):
                    own.remove_folder(prefix + name.rstrip("/"))
                else:
                    own.unlink(prefix + name)
        for name in linked:
            with suppress(OSError):
                own.link(prefix + name, original_path(f"{source}/{name}"))
        for name in copied:
            with suppress(OSError):
                own.copy(prefix + name, f"{source}/{name}")
        if gone:
            file.truncate(0)
            file.write(_as_record((earlier | linked | mirrored) - gone))


def _mirror(own: Replacement, name: str, source: str) -> None:
    for parent, _, files in os.walk(source):
        own.link_all(name + parent.removeprefix(source), files, original_path(parent))


def _as_record(names: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{name}\0" for name in names))


def _matching(folder: str, patterns: Sequence[str]) -> Iterator[str]:
    """As `glob` would give them, but one walk serves all patterns with `**`, which match files only."""
    import glob

    deep: dict[str, list[str]] = {}
    for pattern in patterns:
        top, stars, name = pattern.partition("**/")
        if stars:
            deep.setdefault(top, []).append(fnmatch.translate(name))
        else:
            found = glob.iglob(pattern, root_dir=folder)  # noqa: PTH207 - Path.glob is slower, and lists hidden files
            yield from (path for path in found if not path.endswith(_IN_PROGRESS))
    for top, names in deep.items():
        wanted = re.compile("|".join(names))
        for parent, _, files in os.walk(f"{folder}/{top}".rstrip("/")):
            paths = (f"{parent}/{name}" for name in files if wanted.match(name) and not name.endswith(_IN_PROGRESS))
            yield from (path.removeprefix(f"{folder}/") for path in paths)
