"""A module's settings and definitions in `.bus`, which no confined process may change."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import busdev_gitops as gitops
from busdev_runner.text import listed
from busdev_runner.workspace import Workspace

RULES = (".bus/dev", ".bus/dev.yml")
# Each is a mount, and bubblewrap takes only so many.
_MOST_COPIES = 200


def is_rule(path: Path) -> bool:
    """Whether it is a `.bus` folder, or is among the settings and definitions in one."""
    return path.name == ".bus" or any(f"{outer}/{inner}" in RULES for outer, inner in pairwise(path.parts))


class RuleCopies:
    """Formatters open every tracked file for writing, so a check gets throwaway copies of those in `.bus`."""

    def __init__(self, workspace: Workspace, name: str, folders: Sequence[Path]) -> None:
        self._workspace = workspace
        self._name = name
        temporary = Path(workspace.env.get("TMPDIR") or tempfile.gettempdir()).absolute()
        self._folder = temporary / f"bus-dev-{os.getpid()}-rules-{os.urandom(8).hex()}"
        paths = [folder.parent / rule for folder in folders for rule in RULES]
        paths += [path for path in _tracked(workspace, folders) if not is_rule(path)]
        paths = [path for path in paths if path.exists() and path.resolve() == path][:_MOST_COPIES]
        # As in a policy.
        self.replaced = {path: self._folder / str(number) for number, path in enumerate(paths)}

    @contextmanager
    def in_use(self) -> Iterator[None]:
        self._folder.mkdir(mode=0o700)
        try:
            for path, copy in self.replaced.items():
                if path.is_dir():
                    shutil.copytree(path, copy, symlinks=True)
                else:
                    shutil.copy2(path, copy)
            before = self._contents()
            yield
            if changed := sorted({path for path, _ in before.items() ^ self._contents().items()}):
                text = f"{self._name} may not change bus-dev's own files, so that was dropped: {listed(changed)}"
                self._workspace.warn_once(text, "if you want that change, make it yourself")
        finally:
            gitops.remove_temporary(self._folder)

    def _contents(self) -> dict[str, bytes]:
        found = {}
        for path, copy in self.replaced.items():
            for file in (copy, *copy.rglob("*")):
                name = os.path.relpath(path / file.relative_to(copy), self._workspace.root)
                is_plain = not file.is_symlink() and file.is_file() and os.access(file, os.R_OK)
                if is_plain and not gitops.is_tool_cache(name):
                    found[name] = file.read_bytes()
        return found


def _tracked(workspace: Workspace, folders: Sequence[Path]) -> list[Path]:
    repo = workspace.repository
    if repo is None or not any(path for folder in folders for path in folder.glob("*") if not is_rule(path)):
        return []
    names = repo.git("ls-files", "-z", "--", *(f":(literal){folder}" for folder in folders), check=False)
    return [repo.root / os.fsdecode(name) for name in names.split(b"\0")[:-1]]
