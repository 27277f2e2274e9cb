"""Reads HEAD and refs from their files, since a run asks dozens of times. None leaves the question to git."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path

_ID_LENGTHS = (40, 64)
_SYMBOLIC = "ref: "
_BRANCHES = "refs/heads/"
_OPERATIONS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")
# No ref has these in its name. Some make a revision of one, as in `main^`.
_NO_NAME = re.compile(r"[ ~^:?*\[\\]|\.\.|@\{")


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


def is_absent(git_dir: Path, common_dir: Path, name: str) -> bool:
    """Tell whether the files show that there is no such branch, or no such operation as MERGE_HEAD under way."""
    if name in _OPERATIONS:
        return _keeps_files(common_dir) and not os.path.lexists(git_dir / name)
    return _is_plain_branch(name) and refs_in_files(common_dir, [name]) == {}


def refs_in_files(common_dir: Path, places: Sequence[str]) -> dict[str, str] | None:
    """Return the ids of the refs at or below these places, by name."""
    if not _keeps_files(common_dir):
        return None
    loose = {}
    for place in places:
        below = [Path(folder, name) for folder, _, names in os.walk(common_dir / place) for name in names]
        for path in [common_dir / place] if os.path.isfile(common_dir / place) else below:  # noqa: PTH113
            loose[path.relative_to(common_dir).as_posix()] = _content(path)
    if not all(_is_plain(name) and is_full_id(target) for name, target in loose.items()):
        return None
    # After the loose ones, since Git packs a ref before it removes its file.
    text = _content(common_dir / "packed-refs")
    if not text and os.path.lexists(common_dir / "packed-refs"):
        return None
    line = rf"\n(\w+) ((?:{'|'.join(map(re.escape, places))})(?:/.*)?)(?=\n)"
    packed = {name: target for target, name in re.findall(line, f"\n{text}\n")}
    return dict(sorted((packed | loose).items()))


def _keeps_files(common_dir: Path) -> bool:
    return (common_dir / _BRANCHES).is_dir()


def _is_plain(ref: str) -> bool:
    return "/." not in ref and not ref.endswith(".lock") and ref.isprintable() and not _NO_NAME.search(ref)


def _is_plain_branch(ref: str) -> bool:
    """A repository that keeps its refs in a table has the branch `.invalid` in this file."""
    return ref.startswith(_BRANCHES) and _is_plain(ref)


def _content(path: Path) -> str:
    try:
        return "" if path.is_symlink() or not path.is_file() else os.fsdecode(path.read_bytes()).removesuffix("\n")
    except OSError:
        return ""
