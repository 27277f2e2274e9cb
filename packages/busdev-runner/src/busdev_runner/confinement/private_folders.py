"""The folders that an agent gets in place of its runtime's own. Only its login and its sessions outlast it."""

from __future__ import annotations

import os
import shutil
import tempfile
import threading
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import busdev_agentbridge as bridge
from busdev_runner.confinement.logins import KeyHelper, LoginCopy
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.workspace import Workspace

_SYNC_SECONDS = 0.1
# Claude asks its helper again after five minutes.
_HELPER_SECONDS = 240
_SESSION_DAYS = 30


class PrivateFolders:
    def __init__(self, workspace: Workspace, runtime: str, needs: bridge.Needs, writable: Sequence[Path]) -> None:
        """A folder that lies in one of `writable` is left as it is: the user has opened it, or it is the project."""
        self._needs = needs
        self._base = Path(tempfile.gettempdir(), f"bus-dev-{os.getpid()}-runtime-{os.urandom(8).hex()}")
        real = [path.resolve() for path in writable]

        def is_closed(folder: Path) -> bool:
            return folder.is_absolute() and not any(map(folder.resolve().is_relative_to, real))

        # A folder that we write into is a mount, so the agent cannot put a link in its place.
        folders = [
            *needs.private,
            *(path.parent for path in (*needs.login_files, *needs.copies) if path.parent.is_dir()),
        ]
        folders = [*filter(is_closed, folders), *(path.parent for path in needs.helpers)]
        self._temporary = {folder: self._base / str(number) for number, folder in enumerate(dict.fromkeys(folders))}
        store = _session_store(workspace, runtime) or self._base / "sessions"
        self.sessions = {folder: store / folder.name for folder in needs.sessions if is_closed(folder)}

    @property
    def replaced(self) -> dict[Path, Path]:
        return self._temporary | self.sessions

    @contextmanager
    def filled(self, helper: KeyHelper) -> Iterator[None]:
        """Make the folders, and keep the login in them current."""
        needs = self._needs
        with ExitStack() as stack:
            self._base.mkdir(mode=0o700)
            stack.callback(shutil.rmtree, self._base, ignore_errors=True)
            for folder in self.replaced.values():
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            for folder in needs.private:
                with suppress(OSError):
                    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._clear_mount_points()
            for path, copy in self._places(needs.copies):
                with suppress(OSError):
                    shutil.copyfile(path, copy)
            for path, copy in self._places(needs.login_files):
                stack.enter_context(_repeated(LoginCopy(path, copy).sync, _SYNC_SECONDS, at_end=True))
            for path, copy in self._places(list(needs.helpers)):
                stack.enter_context(_repeated(helper.writer(needs.helpers[path], copy), _HELPER_SECONDS))
            yield

    def _places(self, files: Sequence[Path]) -> list[tuple[Path, Path]]:
        return [(path, self._temporary[path.parent] / path.name) for path in files if path.parent in self._temporary]

    def _clear_mount_points(self) -> None:
        """Where a file is shown among the sessions, an earlier agent may have left a link to send it elsewhere."""
        for folder, store in self.sessions.items():
            for path in self._needs.settings:
                if path.is_relative_to(folder):
                    place = store
                    for part in path.relative_to(folder).parts:
                        place /= part
                        if place.is_symlink() or place.is_file():
                            place.unlink()


def _session_store(workspace: Workspace, runtime: str) -> Path | None:
    """One for each working folder. Those that no agent has used for a month are removed."""
    if workspace.repository is None:
        return None
    stores = Ledger.of(workspace.repository).folder / "sessions"
    own = stores / f"{zlib.crc32(os.fsencode(f'{runtime} {workspace.root}')):08x}"
    own.mkdir(mode=0o700, parents=True, exist_ok=True)
    own.touch()
    for store in stores.iterdir():
        with suppress(OSError):
            if time.time() - store.stat().st_mtime > _SESSION_DAYS * 86400:
                shutil.rmtree(store)
    return own


@contextmanager
def _repeated(action: Callable[[], object], seconds: float, *, at_end: bool = False) -> Iterator[None]:
    """Do it now, and again at intervals in a thread of its own."""
    stop = threading.Event()

    def repeat() -> None:
        while not stop.wait(seconds):
            action()

    action()
    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        if at_end:
            thread.join()
            action()
