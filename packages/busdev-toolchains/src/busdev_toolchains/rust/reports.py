"""Reports from `cargo test` and nextest. A shim on PATH has Cargo start each test binary through our script."""

import shlex
from pathlib import Path, PurePosixPath

from ..reports.files import add_shims, copy_helpers
from ..reports.model import Case, Collection, Report
from .results import DOCTEST, read_results

RUNNERS = ("cargo test", "nextest")
FOLDER = "rust"

_LONGEST_SELECTION = 30_000


def prepare(collection: Collection) -> dict[str, str]:
    helpers = copy_helpers(__file__, collection.folder / FOLDER)
    if collection.only is not None:
        names = {case.id.partition("::")[2] for case in collection.only if case.runner in RUNNERS}
        text = "".join(f"{name}\n" for name in sorted(names) if not name.startswith(DOCTEST))
        # A case with no name is a whole crate.
        if "" not in names and len(text) < _LONGEST_SELECTION:
            (helpers / "names").write_text(text, encoding="utf-8")
    return add_shims(collection, helpers, ["cargo"])


def read_run(run: Path, collection: Collection) -> Report:
    return read_results(run, collection)


def command_for(case: Case) -> str:
    name = case.id.partition("::")[2]
    words = ["cargo", "nextest", "run"] if case.runner == "nextest" else ["cargo", "test"]
    parts = PurePosixPath(case.file).parts
    depth = next((index for index, part in enumerate(parts) if part in ("src", "tests", "examples", "benches")), 0)
    if depth:
        words += ["--manifest-path", "/".join([*parts[:depth], "Cargo.toml"])]
    if name.startswith(DOCTEST):
        words += ["--doc", *name.removeprefix(DOCTEST).rpartition("#")[0].split()[:1]]
    elif name:
        words += ["--", "--exact", name]
    return shlex.join(words)


def lacks_a_name(message: str) -> bool:
    """In Rust a missing name does not compile, and only a doctest is compiled on its own."""
    return "Couldn't compile the test" in message
