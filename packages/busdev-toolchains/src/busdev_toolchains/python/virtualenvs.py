"""Virtual environments, which name their own place and the project's in many files."""

import base64
import hashlib
import os
import re
import shlex
from collections.abc import Collection, Mapping
from pathlib import Path

from busdev_toolchains.checkouts import Checkouts, hide_from_git
from busdev_toolchains.machine import data_home, folder_of, text_of

_NAMING_PATHS = (
    "*.pth",
    "*.egg-link",
    "__editable__*.py",
    "_editable_*.py",
    "*.dist-info/direct_url.json",
    # Poetry lists the project's files by absolute path, and its next install would delete the original's.
    "*.dist-info/RECORD",
)
_USUAL_NAMES = (".venv", "venv")
# The kernel reads no more of a first line than this, and splits it at a space.
_PLAIN_SHEBANG = re.compile(r"\S{1,125}")


def is_virtualenv(folder: Path) -> bool:
    """Tell whether this is one."""
    return (folder / "pyvenv.cfg").is_file()


def repoint(checkouts: Checkouts, original: Path, copy: Path) -> None:
    """Make the programs and editable installs of a copied environment use the copy, and the new checkout."""
    moves = checkouts.moves_with({original: copy, original.resolve(): copy})
    installs = (path for name in _NAMING_PATHS for path in copy.glob(f"lib/*/site-packages/{name}"))
    for path in [copy / "pyvenv.cfg", *installs]:
        moves.rewrite(path)
    for path in list(copy.glob("bin/*")):
        moves.rewrite(path)
        _mend_shebang(checkouts, path, copy)


def environments_of(checkouts: Checkouts, project: Path, but: Collection[str] = ()) -> list[Path]:
    """Return the environments that the user may run a project in, the likeliest first."""
    env = checkouts.env
    folder = checkouts.source / project
    named = [folder / env[name] for name in ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT") if env.get(name)]
    # Older versions of venv make one that does not ignore itself, and the project may have no rule for it.
    named += [folder / name for name in _USUAL_NAMES if name not in but]
    return list(filter(is_virtualenv, [*named, *_of_poetry(checkouts, folder), *of_pipenv(env, folder)]))


def editable_projects(environment: Path) -> list[Path]:
    """Return the folders that the `.pth` files of an environment put on Python's path."""
    files = sorted(path for path in environment.glob("lib/*/site-packages/*.pth") if path.is_file())
    lines = (line for path in files for line in os.fsdecode(path.read_bytes()).splitlines())
    return [Path(line) for line in lines if line.startswith("/")]


def bring_outside(checkouts: Checkouts, project: Path) -> dict[str, Path]:
    """Copy a project's environment that is not among its ignored files to where every tool looks: `.venv`."""
    present = [name for name in _USUAL_NAMES if (checkouts.target / project / name / "bin").exists()]
    if not (found := environments_of(checkouts, project, present)):
        return {}
    original = found[0]
    copy = checkouts.target / project / ".venv"
    if not copy.exists():
        checkouts.copy(original, copy)
    hide_from_git(copy)
    repoint(checkouts, original, copy)
    return {(project / ".venv").as_posix(): original}


def _of_poetry(checkouts: Checkouts, project: Path) -> list[Path]:
    """Poetry names an environment by a hash of the project's path, so it would make an empty one for a worktree."""
    env = checkouts.env
    home = Path(env.get("HOME", "/"))
    caches = (env.get("POETRY_CACHE_DIR"), Path(env.get("XDG_CACHE_HOME") or home / ".cache", "pypoetry"))
    folders = [Path(cache, "virtualenvs") for cache in (*caches, home / "Library/Caches/pypoetry") if cache]
    folders += [Path(path) for path in [env.get("POETRY_VIRTUALENVS_PATH")] if path]
    mark = path_mark(project)
    found = [path for folder in folders for path in folder.glob(f"*-{mark}-py*")]
    return sorted(found, key=lambda path: -path.stat().st_mtime)


def path_mark(project: Path) -> str:
    """Return what stands for a project's path in the names of Poetry's and Hatch's environments."""
    return base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(project)).digest()).decode()[:8]


def of_pipenv(env: Mapping[str, str], project: Path) -> list[Path]:
    """Return Pipenv's environments for a project. It too goes by the path, which it writes into each."""
    if not (project / "Pipfile").is_file():
        return []
    folder = folder_of(env, "WORKON_HOME", data_home(env) / "virtualenvs")
    return sorted(mark.parent for mark in folder.glob("*/.project") if text_of(mark).strip() == str(project))


def _mend_shebang(checkouts: Checkouts, path: Path, environment: Path) -> None:
    start = os.fsencode(f"#!{environment}/")
    if path.is_symlink() or not path.is_file():
        return
    with path.open("rb") as file:
        if file.read(len(start)) != start:
            return
        name, *options = os.fsdecode(file.readline()).split()
        if _PLAIN_SHEBANG.fullmatch(python := f"{environment}/{name}"):
            return
        rest = os.fsdecode(file.read())
    # As pip writes it: to sh the second line is a command, and to Python the start of a string.
    script = f"#!/bin/sh\n'''exec' {shlex.join([python, *options])} \"$0\" \"$@\"\n' '''\n{rest}"
    checkouts.replace_text(path, script)
