"""Reads a commit that is not packed yet from its file. None leaves the question to git."""

import re
from contextlib import suppress
from pathlib import Path

from busdev_gitops.ref_files import is_full_id

_COMMIT_START = re.compile(rb"commit \d+\0tree (\w+)\n")


def tree_of_loose(common_dir: Path, name: str) -> str | None:
    """Return the tree's id if `name` is the id of a loose commit, such as one that a run has just made."""
    import zlib

    with suppress(OSError, zlib.error):
        if is_full_id(name):
            with (common_dir / "objects" / name[:2] / name[2:]).open("rb") as file:
                found = _COMMIT_START.match(zlib.decompressobj().decompress(file.read(1024)))
            return found[1].decode() if found else None
    return None
