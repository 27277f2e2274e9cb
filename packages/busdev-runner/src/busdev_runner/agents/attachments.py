"""Files that a person gives the agents of a run, such as a picture or a log. They stay with the run's record."""

from __future__ import annotations

import itertools
import re
import shutil
import stat
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from busdev_runner.errors import UsageError
from busdev_runner.files import write_atomic

if TYPE_CHECKING:
    from busdev_runner.workspace import Run

SIZE_LIMIT = 10 * 1024 * 1024
MOST_AT_ONCE = 20
_FOLDER = "attachments"
_NAME_LENGTH = 50


@dataclass(frozen=True)
class Attachment:
    """Making one raises if it is empty or too large."""

    name: str
    data: bytes = field(repr=False)
    # Where it was read from. That is not stored.
    source: Path | None = None

    def __post_init__(self) -> None:
        if not self.data:
            raise UsageError(f"the attachment {self.name} is empty", "check that it was saved")
        if len(self.data) > SIZE_LIMIT:
            raise UsageError(f"the attachment {self.name} is over the limit of 10 MB", "attach the part that matters")


def read_attachments(folder: str | Path, paths: Sequence[str | Path]) -> list[Attachment]:
    """The files that are named from `folder`."""
    if len(paths) > MOST_AT_ONCE:
        raise UsageError(f"{len(paths)} attachments are over the limit of {MOST_AT_ONCE}", "attach those that matter")
    return [_read(Path(folder, path), str(path)) for path in paths]


def _read(file: Path, name: str) -> Attachment:
    try:
        # To open a pipe is to wait for a writer.
        if not stat.S_ISREG(file.stat().st_mode):
            raise UsageError(f"the attachment {name} is not a regular file", "attach each file by its own name")
        with file.open("rb") as opened:
            return Attachment(name, opened.read(SIZE_LIMIT + 1), file.resolve())
    except (FileNotFoundError, NotADirectoryError):
        raise UsageError(f"there is no file {name} to attach", "give a path from this folder") from None
    except OSError as error:
        raise UsageError(f"the attachment {name} cannot be read: {error.strerror}", "attach a readable copy") from None


def keep_attachments(run_folder: Path, attachments: Sequence[Attachment]) -> None:
    """Every later agent of the run gets them. It can be repeated, and replaces no earlier file of the same name."""
    for attachment in attachments:
        for name in _names_for(attachment.name):
            file = run_folder / _FOLDER / name
            if not file.exists():
                write_atomic(file, attachment.data, 0o600)
            if file.read_bytes() == attachment.data:
                break


def _kept(run_folder: Path) -> list[Path]:
    """A name that starts with a dot is that of a write which was cut short."""
    return sorted((run_folder / _FOLDER).glob("[!.]*"))


def _names_for(given: str) -> Iterator[str]:
    """Names that need no quoting in a prompt or a shell."""
    plain = re.sub(r"[^\w.-]+", "_", Path(given).name)[-_NAME_LENGTH:].lstrip(".-")
    name = Path(plain or "attachment")
    yield name.name
    for number in itertools.count(2):
        yield f"{name.stem}-{number}{name.suffix}"


@contextmanager
def copies_for_agent(run: Run) -> Iterator[list[Path]]:
    """Each agent has a folder of its own, outside the repository, so none can change what a later one sees."""
    if not (kept := _kept(run.folder)):
        yield []
        return
    with tempfile.TemporaryDirectory(prefix="attached-", dir=run.scratch.parent, ignore_cleanup_errors=True) as folder:
        yield [shutil.copyfile(file, Path(folder, file.name)) for file in kept]
