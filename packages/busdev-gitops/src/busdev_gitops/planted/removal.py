"""Taking a file out of a working tree, or putting an earlier one back, and keeping a copy of what was there."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from busdev_gitops.planted.survey import FileState


def replace_file(root: Path, path: str, state: FileState | None, copies: Path) -> None:
    """Move what is at `path` into `copies`, and write `state` in its place. No link is followed on the way."""
    target = Path(os.path.normpath(root / path))
    if os.path.realpath(target.parent) != str(target.parent):
        return
    copy = copies / path.replace("../", "")
    copy.parent.mkdir(parents=True, exist_ok=True)
    target.parent.mkdir(parents=True, exist_ok=True)
    while os.path.lexists(copy):
        copy = copy.with_name(f"{copy.name}.again")
    with _writable(target.parent):
        if target.is_symlink() or target.is_file() or target.is_dir():
            shutil.move(target, copy)
        else:
            target.unlink(missing_ok=True)
        if state and state.is_whole:
            _write(target, state)


def _write(target: Path, state: FileState) -> None:
    draft = target.with_name(f".bus-dev-{os.urandom(8).hex()}.tmp")
    if stat.S_ISLNK(state.mode):
        draft.symlink_to(os.fsdecode(state.data))
    else:
        draft.touch(mode=0o600, exist_ok=False)
        draft.write_bytes(state.data)
        draft.chmod(stat.S_IMODE(state.mode))
    draft.replace(target)


@contextmanager
def _writable(folder: Path) -> Iterator[None]:
    mode = folder.stat().st_mode
    if mode & stat.S_IWUSR:
        yield
        return
    folder.chmod(mode | stat.S_IWUSR)
    try:
        yield
    finally:
        folder.chmod(mode)
