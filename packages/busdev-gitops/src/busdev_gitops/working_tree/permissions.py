"""The permissions of committed files and of folders, of which git keeps only a file's executable bit."""

import os
import stat
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from busdev_gitops.repository import Repository, literal


def file_permissions(root: Path, names: list[bytes], usual: int | None = None) -> tuple[int | None, dict[str, int]]:
    """Return the commonest permissions of these files, unless `usual` is given, and those of the files that differ."""
    modes = _modes(root, names)
    if usual is None:
        commonest = (stat.S_IMODE(mode) for mode, _ in Counter(modes).most_common() if stat.S_ISREG(mode))
        usual = next(commonest, None)
    plain = stat.S_IFREG | (usual or 0)
    unusual = ((name, mode) for name, mode in zip(names, modes, strict=True) if mode != plain and stat.S_ISREG(mode))
    return usual, {os.fsdecode(name): stat.S_IMODE(mode) for name, mode in unusual}


def is_settled(repo: Repository, now: int) -> bool:
    """Tell whether git would notice any `chmod` from `now` on. Most builds of git compare only whole seconds."""
    index = repo.git_dir / "index"
    return index.exists() and index.stat().st_mtime_ns // 10**9 < now // 10**9


def touched_files(repo: Repository, scope: str) -> list[bytes]:
    """Return the files whose stat data is not as in the index. Git finds them far faster than we could."""
    options = ("--name-only", "-z", "--ignore-submodules=all")
    return repo.git("diff-files", *options, "--", literal(scope)).split(b"\0")[:-1]


def folder_permissions(root: Path, folders: Iterable[str]) -> dict[str, int]:
    """Return the permissions of these folders and of those above them; "" is `root`."""
    names = {""}
    for folder in folders:
        while folder not in names:
            names.add(folder)
            folder = folder.rpartition("/")[0]
    modes = _modes(root, [os.fsencode(name or ".") for name in names])
    return {name: stat.S_IMODE(mode) for name, mode in zip(names, modes, strict=True) if stat.S_ISDIR(mode)}


def _modes(root: Path, names: list[bytes]) -> list[int]:
    modes = []
    folder = os.open(root, os.O_RDONLY)
    try:
        for name in names:
            try:
                modes.append(os.lstat(name, dir_fd=folder).st_mode)
            except OSError:
                modes.append(0)
    finally:
        os.close(folder)
    return modes
