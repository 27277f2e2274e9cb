"""The files in a collection's folder: the helpers that go in, and what the runners leave there."""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from .model import Collection

MOST_BYTES = 100_000_000


class BadReport(Exception):
    """A file cannot be read as a report. The text says why."""


def read_bytes(path: Path) -> bytes:
    # The check could have left a pipe, which never ends, or a link to a file that it may not read itself.
    if path.is_symlink() or path.parent.is_symlink() or not path.is_file():
        raise BadReport(f"the report {path.name} is missing, or is not a plain file")
    if path.stat().st_size > MOST_BYTES:
        raise BadReport(f"the report {path.name} is over 100 MB")
    return path.read_bytes()


def read_text(path: Path) -> str:
    return read_bytes(path).decode(errors="replace")


def without_colours(text: str) -> str:
    return re.sub(r"\x1b(\[[0-9;?]*[A-Za-z]|\(B)", "", text)


def relative(path: str | Path, collection: Collection) -> str:
    return os.path.relpath(os.path.realpath(path), os.path.realpath(collection.root))


def copy_helpers(module_file: str, target: Path) -> Path:
    """Copy the `helpers` folder that lies beside a module."""
    target.mkdir(parents=True, exist_ok=True)
    for source in Path(module_file).with_name("helpers").iterdir():
        if source.is_file():
            shutil.copyfile(source, target / source.name)
    return target


def add_shims(collection: Collection, helpers: Path, programs: Sequence[str]) -> dict[str, str]:
    """Put the helpers' shim.sh on PATH in place of each of these programs that is installed."""
    path = collection.env.get("PATH", "")
    installed = [name for name in programs if shutil.which(name, path=path)]
    if not installed:
        return {}
    script = Path(__file__).with_name("shim_start.sh").read_text() + (helpers / "shim.sh").read_text()
    folder = helpers / "bin"
    folder.mkdir(exist_ok=True)
    for name in installed:
        (folder / name).write_text(script)
        (folder / name).chmod(0o755)
    return {"PATH": f"{folder}:{path}"}
