"""Keeping the user's hooks as they are. Worktrees share them, and a package install points them at its own folder."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from busdev_gitops.disk.locks import lock_file
from busdev_gitops.repository import Repository, file_errors

_FOLDER = "bus-dev-hooks-v1"


@contextmanager
def keeping_hooks(repo: Repository) -> Iterator[list[Path]]:
    """Afterwards put back the shared hooks and `core.hooksPath`. The list then has a copy of each that was changed.

    Uses that overlap, in any process, share the first one's record: a later one might record what an install just did.
    """
    folder, changed = repo.common_dir / _FOLDER, list[Path]()
    trouble = f"cannot keep the hooks of {repo.main_root}"
    with file_errors(trouble):
        folder.mkdir(exist_ok=True)
        users = (folder / "users").open("w")
    with users:
        with file_errors(trouble), _turn(folder):
            if lock_file(users, wait=False):
                _record(repo, folder)
            lock_file(users, shared=True)
        try:
            yield changed
        finally:
            with file_errors(trouble), _turn(folder):
                changed += _put_back(repo, folder)


@contextmanager
def _turn(folder: Path) -> Iterator[None]:
    with (folder / "turn").open("w") as lock:
        lock_file(lock)
        yield


def _record(repo: Repository, folder: Path) -> None:
    import shutil

    shutil.rmtree(folder / "before", ignore_errors=True)
    (folder / "before").mkdir()
    for name in _hooks(repo.common_dir / "hooks"):
        shutil.copy2(repo.common_dir / "hooks" / name, folder / "before" / name, follow_symlinks=False)
    (folder / "hooksPath").write_bytes(os.fsencode(_hooks_path(repo)))


def _put_back(repo: Repository, folder: Path) -> list[Path]:
    import shutil
    import time

    hooks, aside, saved = repo.common_dir / "hooks", folder / f"replaced-{time.time_ns()}", []
    before, now = {} if hooks.is_symlink() else _hooks(folder / "before"), _hooks(hooks)
    for name in sorted({name for name, _ in before.items() ^ now.items()}):
        aside.mkdir(exist_ok=True)
        saved.append(aside / name)
        if name in now:  # It may be the user's own edit, so it is kept.
            shutil.copy2(hooks / name, aside / name, follow_symlinks=False)
        if name in before:
            hooks.mkdir(exist_ok=True)
            shutil.copy2(folder / "before" / name, hooks / f".{name}.new", follow_symlinks=False)
            (hooks / f".{name}.new").replace(hooks / name)
        else:
            (hooks / name).unlink()
    if (old := os.fsdecode((folder / "hooksPath").read_bytes())) != (new := _hooks_path(repo)):
        aside.mkdir(exist_ok=True)
        saved.append(aside / "core.hooksPath")
        saved[-1].write_bytes(os.fsencode(new))
        repo.git("config", "--local", *(("core.hooksPath", old) if old else ("--unset-all", "core.hooksPath")))
    return saved


def _hooks(folder: Path) -> dict[str, tuple[int, bytes]]:
    # The files behind a symlinked folder are somebody's working files.
    paths = [] if folder.is_symlink() else [path for path in folder.glob("*") if path.suffix != ".sample"]
    return {
        path.name: (path.lstat().st_mode, os.fsencode(path.readlink()) if path.is_symlink() else path.read_bytes())
        for path in paths
        if path.is_symlink() or path.is_file()
    }


def _hooks_path(repo: Repository) -> str:
    with suppress(OSError):
        if b"hookspath" not in (repo.common_dir / "config").read_bytes().lower():
            return ""
    return repo.line("config", "--local", "core.hooksPath") or ""
