"""Reading a program's error messages. The kernel does not tell us which paths and ports it refused."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from busdev_sandbox.launcher import Refusal
from busdev_sandbox.policy import Layout
from busdev_sandbox.replacement import original_path

# The output may be JSON, where a line ends in a backslash and an n.
_LINE_END = re.compile(r"\n|\\n")
_READ_ONLY = ("read-only file system", "erofs", "device or resource busy", "ebusy")
_MISSING = ("no such file", "enoent", "not found", "does not exist", "cannot find", "can't open", "nonexistent")
_NO_ANSWER = ("refused", "couldn't connect", "could not connect", "failed to connect")
_WORD = re.compile(r"[\w.~/@+-]+")
_QUOTED = re.compile(r"""['"`‘]([^'"`’\\]+)""")  # noqa: RUF001 - coreutils quotes so
_PORT = re.compile(r"(?:localhost|127\.0\.0\.1|::1)\D{1,24}?(?:127\.0\.0\.1\D{1,12})?(\d{2,5})\b")
_LONGEST_LINE = 2000


def refused_in(output: str, layout: Layout, cwd: Path, forwarded: Collection[int]) -> list[Refusal]:
    """Only what the policy explains: a path that is read-only or hidden, or a port that is in use outside."""
    found: list[Refusal] = []
    for line in dict.fromkeys(line[-_LONGEST_LINE:] for line in _LINE_END.split(output)):
        lower = line.lower()
        if any(words in lower for words in _READ_ONLY):
            paths = [path for path in _paths(line, cwd) if layout.access(path) == "read" or _is_covered(path, layout)]
            found += [Refusal("write", str(path)) for path in paths[-1:]]
        elif any(words in lower for words in _MISSING):
            hidden = (path for path in _paths(line, cwd) if layout.access(path) == "hide" and os.path.lexists(path))
            found += [Refusal("read", str(path)) for path in hidden if not _leads_to_a_rule(path, layout)]
        elif any(words in lower for words in _NO_ANSWER):
            ports = {int(port) for port in _PORT.findall(lower)} - set(forwarded)
            found += [Refusal("port", str(port)) for port in sorted(ports and ports & _listening())]
    return list(dict.fromkeys(found))


def _paths(line: str, cwd: Path) -> Iterator[Path]:
    for word in (*_WORD.findall(line), *_QUOTED.findall(line)):
        # Any other word would pass for a file in a read-only folder.
        if "\0" not in word and (word.startswith(("/", "../", ".git/")) or os.path.lexists(cwd / word)):
            yield Path(os.path.realpath(cwd / word.removeprefix(original_path(""))))


def _is_covered(path: Path, layout: Layout) -> bool:
    """A hidden file is read-only, and so is an original that a link in a replacement leads to."""
    is_hidden_file = layout.rules.get(path) == "hide" and path.is_file()
    return is_hidden_file or any(map(path.is_relative_to, layout.originals))


def _leads_to_a_rule(path: Path, layout: Layout) -> bool:
    """Such a folder exists inside too."""
    return any(place.is_relative_to(path) for place in layout.rules)


def _listening() -> set[int]:
    tables = (path.read_text() for path in Path("/proc/self/net").glob("tcp*"))
    return {int(port, 16) for table in tables for port in re.findall(r":([0-9A-F]{4}) \w+:\w+ 0A ", table)}
