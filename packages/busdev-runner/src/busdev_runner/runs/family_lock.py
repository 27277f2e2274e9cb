"""A superproject's snapshots cover its submodules, so a run there and a run in one of them must take turns."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from busdev_gitops import Repository, declared_submodules
from busdev_lock import lock_file
from busdev_runner.events import Note
from busdev_runner.host import Host


@contextmanager
def family_lock(host: Host, repo: Repository) -> Iterator[None]:
    """Runs in submodules share each superproject above them; a run in a superproject has it alone."""
    with ExitStack() as stack:
        for folder in reversed(_superprojects(repo)):
            stack.enter_context(_locked(host, folder, "a run in that superproject", shared=True))
        if (repo.root / ".gitmodules").is_file():
            stack.enter_context(_locked(host, repo.root, "a run there or in a submodule", shared=False))
        yield


def _superprojects(repo: Repository) -> list[Path]:
    found = [repo.root]
    for folder in repo.root.parents:
        if (folder / ".git").exists():
            if found[-1].relative_to(folder).as_posix() not in declared_submodules(replace(repo, root=folder)):
                break
            found.append(folder)
    return found[1:]


@contextmanager
def _locked(host: Host, folder: Path, holder: str, *, shared: bool) -> Iterator[None]:
    """The lock is on the folder itself, so there is no file to delete or to commit."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        if not _try(descriptor, shared):
            host.on_event(Note(f"waiting for the lock on {folder}, held by {holder}"))
            while not _try(descriptor, shared):
                host.cancel.check()
                time.sleep(0.05)
        yield
    finally:
        os.close(descriptor)


def _try(descriptor: int, shared: bool) -> bool:
    try:
        return lock_file(descriptor, shared=shared, wait=False)
    except OSError:
        # Some network file systems cannot lock a folder. The directory lock still holds there.
        return True
