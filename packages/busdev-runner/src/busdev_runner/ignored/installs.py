"""Installed packages in the user's checkout. They have no copy, so a change is named, with the way to reinstall."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import busdev_gitops as gitops
from busdev_gitops import Remark

# What a shell or an editor obeys in a virtual environment.
_ACTIVATION = (
    "pyvenv.cfg",
    "bin/activate",
    "bin/activate_this.py",
    "bin/Activate.ps1",
    *(f"bin/activate.{shell}" for shell in ("bat", "csh", "fish", "nu", "ps1", "xsh")),
)
# Tools write these among the packages whenever they run.
_CACHES = frozenset({"__pycache__", ".cache", ".tmp", ".vite", ".vite-temp", ".vitest", ".lock", ".DS_Store"})
# By a file beside the folder; the first that is there decides.
_NODE_INSTALLERS = {
    "pnpm-lock.yaml": "pnpm install --force",
    "yarn.lock": "yarn install",
    "bun.lock": "bun install --force",
    "package-lock.json": "npm ci",
    "package.json": "npm install",
}
_PYTHON_INSTALLERS = {"uv.lock": "uv sync", "poetry.lock": "poetry install", "pdm.lock": "pdm sync"}


def _installs_among(repo: gitops.Repository, ignored: Iterable[str]) -> list[str]:
    """The ignored virtual environments and `node_modules` folders, from the root of the tree."""
    # Git lists the entries of a folder that ignores itself, as a virtual environment does, and not the folder.
    folders = {entry.removesuffix("pyvenv.cfg") for entry in ignored}
    return sorted(
        folder.rstrip("/")
        for folder in folders
        if folder.endswith("/")
        and (Path(folder).name == "node_modules" or os.path.lexists(repo.root / folder / "pyvenv.cfg"))
    )


def activation_files(repo: gitops.Repository) -> list[str]:
    """Those that the present virtual environments have, or could have. A checkout of ours has only copies."""
    if gitops.is_prepared(repo):
        return []
    installs = _installs_among(repo, gitops.ignored(repo))
    environments = (folder for folder in installs if Path(folder).name != "node_modules")
    return [f"{folder}/{name}" for folder in environments for name in _ACTIVATION]


class InstallsWatch:
    """The installed packages of a module through one step."""

    def __init__(self, snapshot: gitops.Snapshot) -> None:
        repo = snapshot.repo
        scope = snapshot.scope
        ignored = (prefix + name for prefix, layer in snapshot.layers.items() for name in layer.ignored)
        self._root = repo.root
        # A module also uses what is installed in the folders above it.
        folders = [
            folder
            for folder in _installs_among(repo, ignored)
            if Path(folder).is_relative_to(scope) or Path(scope).is_relative_to(Path(folder).parent)
        ]
        self._before = {folder: _state(repo.root / folder) for folder in folders}

    def covers(self, path: str) -> bool:
        return any(map(Path(path).is_relative_to, self._before))

    def remarks(self, step: str) -> Iterator[Remark]:
        for folder, before in self._before.items():
            now = _state(self._root / folder)
            if now == before:
                continue
            kind = "changed" if now else "deleted"
            text = f"installed packages were {kind} during {step}, which `undo` does not take back: {folder}"
            remedy = self._installer(folder)
            if os.path.lexists(self._root / folder):
                remedy = f"delete {folder} and {remedy}"
            yield Remark(text, f"to get them as the project declares them, {remedy}")

    def _installer(self, folder: str) -> str:
        place = Path(folder).parent
        installers = _NODE_INSTALLERS if Path(folder).name == "node_modules" else _PYTHON_INSTALLERS
        where = f" in {place}" if place.parts else ""
        for name, command in installers.items():
            if (self._root / place / name).exists():
                return f"run `{command}`{where}"
        return "install them again as you first did"


def _state(install: Path) -> dict[str, tuple[int, int]]:
    """Each file's size and time. Its inode would not do: the sandbox replaces hard links with copies."""
    found = {}
    waiting = [str(install)]
    while waiting:
        with suppress(OSError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                if entry.name in _CACHES:
                    continue
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(entry.path)
                else:
                    status = entry.stat(follow_symlinks=False)
                    found[entry.path] = (status.st_size, status.st_mtime_ns)
    # A change to these is taken back.
    for name in _ACTIVATION:
        found.pop(f"{install}/{name}", None)
    return found
