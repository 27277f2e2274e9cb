"""Reports from `go test`. A shim on PATH adds `-json`, keeps the events, and prints them as text."""

import posixpath
import re
import shlex
from pathlib import Path

from ..reports.files import add_shims, copy_helpers
from ..reports.model import Case, Collection, Report

RUNNERS = ("go test",)
FOLDER = "go"
_LONGEST_PATTERN = 30_000


def prepare(collection: Collection) -> dict[str, str]:
    helpers = copy_helpers(__file__, collection.folder / FOLDER)
    if collection.only is not None:
        names = {case.id.partition("::")[2].partition("/")[0] for case in collection.only if case.runner in RUNNERS}
        pattern = f"^({'|'.join(sorted(names))})$"
        # A case with no name is a whole package.
        if "" not in names and len(pattern.encode()) < _LONGEST_PATTERN:
            (helpers / "pattern").write_text(pattern + "\n", encoding="utf-8")
    return add_shims(collection, helpers, ["go"])


def read_run(run: Path, collection: Collection) -> Report:
    from .events import read_events

    return read_events(run, collection, RUNNERS[0])


def command_for(case: Case) -> str:
    package, _, name = case.id.partition("::")
    words = ["go", "test", package]
    if folder := posixpath.dirname(case.file):
        words = ["go", "test", "-C", folder, "."]
    if name:
        words += ["-run", "/".join(f"^{re.escape(part)}$" for part in name.split("/"))]
    return shlex.join(words)


def lacks_a_name(message: str) -> bool:
    """In Go a missing name does not compile."""
    return False
