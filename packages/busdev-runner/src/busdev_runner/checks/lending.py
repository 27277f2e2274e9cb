"""Gives a checkout of ours the checks that no commit holds, in a way that no commit will."""

from __future__ import annotations

import hashlib
import os
import re
from pathlib import Path

from busdev_runner.workspace import Workspace

_FOLDER = ".bus/dev"
_HEADER = "# bus-dev has lent these files to this checkout.\n/.gitignore\n"


def lend_checks(home: Workspace, root: Path) -> None:
    """Copy the guessed checks, and what is untracked or ignored in the user's `.bus/dev`, into the module at `root`."""
    folder = root / _FOLDER
    # The project may have committed a .gitignore of its own in one of these places.
    notes = [note for note in (folder / ".gitignore", folder.parent / ".gitignore") if _is_ours(note)]
    if not notes or folder.resolve() != folder:
        return
    lent = notes[0].read_text(errors="surrogateescape").splitlines() if notes[0].exists() else []

    def rule_for(name: str) -> str:
        return "/" + re.sub(r"[^\w/.-]", r"\\\g<0>", (folder / name).relative_to(notes[0].parent).as_posix())

    def is_wanted(name: str) -> bool:
        return rule_for(name) in lent or not os.path.lexists(folder / name)

    files = {f"{name}.sh": (text.encode(), 0o755) for name, text in home.guessed.items()}
    users = home.origin or home
    if any(map(is_wanted, _files_of(users))):
        for name in _untracked(users):
            path = users.root / _FOLDER / name
            files[name] = (path.read_bytes(), path.stat().st_mode & 0o777)
    if not (files := {name: file for name, file in files.items() if is_wanted(name)}):
        return
    folder.mkdir(parents=True, exist_ok=True)
    rules = dict.fromkeys([*_HEADER.splitlines(), *lent, *map(rule_for, files)])
    notes[0].write_text("".join(f"{rule}\n" for rule in rules), errors="surrogateescape")
    for name, (content, mode) in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).unlink(missing_ok=True)
        (folder / name).write_bytes(content)
        (folder / name).chmod(mode)


def lendable_digest(home: Workspace) -> str:
    """It changes with any file of the user's `.bus/dev` that a check could read."""
    digest = hashlib.sha256()
    for name in _files_of(home):
        if not name.startswith("flows/"):
            digest.update(os.fsencode(name) + b"\0" + (home.root / _FOLDER / name).read_bytes())
    return digest.hexdigest()


def _is_ours(note: Path) -> bool:
    return not os.path.lexists(note) or (not note.is_symlink() and note.read_bytes().startswith(_HEADER.encode()))


def _files_of(module: Workspace) -> list[str]:
    folder = module.root / _FOLDER
    found = (path for path in folder.rglob("*") if path.is_file() and path.name != ".gitignore")
    return sorted(path.relative_to(folder).as_posix() for path in found)


def _untracked(module: Workspace) -> list[str]:
    folder = module.in_repo(_FOLDER)
    tracked = os.fsdecode(module.repo.git("ls-files", "-z", "--", f":(literal){folder}")).split("\0")
    return [name for name in _files_of(module) if f"{folder}/{name}" not in tracked]
