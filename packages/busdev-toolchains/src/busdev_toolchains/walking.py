"""Finding a project's own files by name."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

_NOT_SOURCES = re.compile(r"\..*|node_modules|vendor|third_party|bin|obj|_deps|CMakeFiles")


def files_named(root: Path, pattern: str) -> Iterator[Path]:
    """Yield the files whose name matches a regular expression, outside hidden, installed and built folders."""
    wanted = re.compile(pattern)
    for parent, folders, files in os.walk(root):
        folders[:] = sorted(name for name in folders if not _NOT_SOURCES.fullmatch(name))
        paths = (Path(parent, name) for name in sorted(files) if wanted.fullmatch(name))
        yield from (path for path in paths if path.is_file() and not path.is_symlink())
