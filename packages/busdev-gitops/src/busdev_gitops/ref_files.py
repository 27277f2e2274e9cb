"""Reads HEAD and branches from their files, since a run asks dozens of times. None leaves the question to git."""

from __future__ import annotations

import os
from pathlib import Path

_ID_LENGTHS = (40, 64)
_SYMBOLIC = "ref: "
_BRANCHES = "refs/heads/"


def is_full_id(name: str) -> bool:
    return len(name) in _ID_LENGTHS and not name.strip("0123456789abcdef")


def head_of(git_dir: Path) -> str | None:
    """Return the checked-out branch's full name, or the id of a detached HEAD."""
    text = _content(git_dir / "HEAD")
    ref = text.removeprefix(_SYMBOLIC)
    return ref if is_full_id(text) or (ref != text and _is_plain_branch(ref)) else None


def commit_of(git_dir: Path, common_dir: Path, name: str) -> str | None:
    """Return the id of HEAD, or of a branch that is given by its full name and is not packed."""
    target = head_of(git_dir) if name == "HEAD" else name
    if target and _is_plain_branch(target):
        target = _content(common_dir / target)
    elif name != "HEAD":
        return None
    return target if target and is_full_id(target) else None


def _is_plain_branch(ref: str) -> bool:
    """A repository that keeps its refs in a table has the branch `.invalid` in this file."""
    return ref.startswith(_BRANCHES) and "/." not in ref and not ref.endswith(".lock") and ref.isprintable()


def _content(path: Path) -> str:
    try:
        return "" if path.is_symlink() or not path.is_file() else os.fsdecode(path.read_bytes()).removesuffix("\n")
    except OSError:
        return ""
