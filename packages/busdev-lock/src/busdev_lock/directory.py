"""One run at a time in a directory, where the run's own children may join in.

The holders form a stack. Level 0 is the run, level 1 a child that joined it, and so on. Each level is a locked file
that names its holder's token. Only a caller that knows the top holder's token may take the level above it.
"""

import os
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from busdev_lock.claims import POLL_SECONDS, READ_ONLY, claim
from busdev_lock.errors import LockCancelled, explained

NAME = ".bus-dev.lock"


@dataclass(frozen=True)
class Held:
    """A lock that we hold. Children that are given `token` can join it."""

    token: str
    joined: bool


@dataclass(frozen=True)
class _Holder:
    level: int
    token: str
    name: str


@contextmanager
def directory_lock(
    directory: str | Path,
    *,
    twin_dir: str | Path | None,
    tokens: Collection[str] = (),
    holder: str,
    on_wait: Callable[[str], None] = lambda holder: None,
    cancelled: Callable[[], bool] = lambda: False,
) -> Iterator[Held]:
    """Hold the directory for the block, waiting for it if need be.

    Each file has a twin in `twin_dir`, so that cleaning the directory lets nobody in. A caller whose `tokens` has
    the present holder's joins it. `on_wait` is told once whom we wait for.
    """
    directory, twin_dir = Path(directory), None if twin_dir is None else Path(twin_dir)
    token = os.urandom(16).hex()
    folders = [twin_dir, directory] if twin_dir and twin_dir != directory else [directory]
    for attempt in count():
        with ExitStack() as stack:
            with explained("acquire the working-directory lock", directory / NAME):
                top = _top(folders)
                got = (top is None or top.token in tokens) and _enter(stack, folders, top, f"{token} {holder}")
            if got:
                yield Held(token, joined=top is not None)
                return
        # Not at the first miss: a holder that has only just arrived has not yet written its name.
        if attempt == 1:
            on_wait(top.name if top and top.name else "another process")
        if cancelled():
            raise LockCancelled(f"stopped waiting for the lock on {directory}")
        time.sleep(POLL_SECONDS)


def _enter(stack: ExitStack, folders: Sequence[Path], top: _Holder | None, note: str) -> bool:
    *twins, directory = folders
    level = top.level + 1 if top else 0
    for twin in twins:
        try:
            twin.mkdir(parents=True, exist_ok=True)
            if not stack.enter_context(claim(twin / f"{NAME}.{level}", note=note)):
                return False
        except OSError as error:
            if error.errno not in READ_ONLY:  # in a sandbox the directory's own file has to do
                raise
    if not stack.enter_context(claim(directory / f"{NAME}.{level}", note=note)):
        return False
    # The plain file is the one that other tools know. It stays empty, since some repositories have committed it.
    if level == 0 and not stack.enter_context(claim(directory / NAME, keep=bool(twins))):
        return False
    return _top(folders, ours=level) == top


def _top(folders: Sequence[Path], ours: int | None = None) -> _Holder | None:
    """The live holder of the highest level. It may be a child that has outlived its parent."""
    files = [path for folder in folders for path in folder.glob(f"{NAME}.*") if path.suffix[1:].isdecimal()]
    for path in sorted(files, key=_level, reverse=True):
        if _level(path) != ours:
            with suppress(FileNotFoundError), claim(path) as free:
                if not free:
                    token, _, name = path.read_text(encoding="utf-8", errors="replace").partition(" ")
                    return _Holder(_level(path), token or "unknown", name)
    return None


def _level(path: Path) -> int:
    return int(path.suffix[1:])
