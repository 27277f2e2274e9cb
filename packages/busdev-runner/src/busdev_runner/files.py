"""Reading users' files and writing ours."""

from __future__ import annotations

import os
import stat
from pathlib import Path

from busdev_runner.errors import UsageError
from busdev_runner.host import Host

SIZE_LIMIT = 1024 * 1024


def read_text(path: Path, encoding: str = "utf-8-sig", *, pipe: bool = False) -> str | None:
    """A text file of at most 1 MB with its line ends as they are, or None if there is none."""
    try:
        # To open a pipe is to wait for a writer, so only one that the user named is read.
        if not pipe and stat.S_ISFIFO(path.stat().st_mode):
            raise UsageError(f"{path} is a named pipe, not a file", "replace it with a file")
        with path.open("rb") as file:
            data = file.read(SIZE_LIMIT + 1)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if len(data) > SIZE_LIMIT:
        raise UsageError(f"{path} is over the limit of 1 MB", "make it smaller")
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8 (byte {error.start})", "save it as UTF-8") from None


def write_atomic(path: Path, text: str | bytes, mode: int | None = None) -> None:
    """Replace a file whole or not at all. It keeps its mode, and a symlink stays one."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    if mode is None and path.exists():
        mode = path.stat().st_mode & 0o777
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode or 0o666), "wb") as file:
            file.write(text.encode(errors="surrogateescape") if isinstance(text, str) else text)
            file.flush()
            os.fsync(file.fileno())
        if mode is not None:
            draft.chmod(mode)
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def read_input(host: Host, folder: Path, path: str) -> str:
    """The text of a file that is named from `folder`, or the host's input for `-`."""
    if path != "-":
        if (text := read_text(folder / path, pipe=True)) is None:
            raise UsageError(f"there is no file {path}", "give a path from this folder, or - for standard input")
        return text
    try:
        data = host.read_input().encode()
    except UnicodeError:
        raise UsageError("standard input is not UTF-8", "send the text as UTF-8") from None
    if len(data) > SIZE_LIMIT:
        raise UsageError("standard input is over the limit of 1 MB", "keep long text in a file of its own")
    return data.decode("utf-8-sig")
