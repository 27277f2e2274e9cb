"""Files that git calls unchanged although their bytes are not those of their blobs."""

import os
from typing import NamedTuple

from busdev_gitops.index import GITLINK, Listing
from busdev_gitops.repository import Repository, join_paths, literal, split_paths

_ATTRIBUTES = ("text", "eol", "crlf", "ident", "filter", "working-tree-encoding")


class Converted(NamedTuple):
    """Files that need a copy, and those of Git LFS, which keeps a copy of its own."""

    copy: set[str]
    smudged: set[str]


def converted_files(repo: Repository, scope: str, index: Listing) -> Converted:
    """Find the tracked files that a filter or a line-end conversion stands between, without reading any."""
    autocrlf = repo.line("config", "--type=bool-or-str", "core.autocrlf") not in (None, "false")
    suspects = _with_attribute(repo, scope, *_ATTRIBUTES)
    if not suspects and not autocrlf:
        return Converted(set(), set())
    resized = _resized(repo, index, None if autocrlf else suspects)
    # Only a filter or an encoding can change the bytes and keep the size.
    filtered = _with_attribute(repo, scope, "filter", "working-tree-encoding") if suspects else set()
    lfs = {path for path, name in filters(repo, filtered).items() if name == "lfs"}
    return Converted((resized | filtered) - lfs, resized & lfs)


def filters(repo: Repository, paths: set[str]) -> dict[str, str]:
    """Map those of the paths that have a filter to its name."""
    if not paths:
        return {}
    fields = split_paths(repo.git("check-attr", "-z", "--stdin", "filter", stdin=join_paths(paths)))
    named = zip(fields[::3], fields[2::3], strict=True)
    return {path: name for path, name in named if name not in ("unspecified", "unset", "set")}


def _with_attribute(repo: Repository, scope: str, *names: str) -> set[str]:
    with_none = f":(exclude,attr:{' '.join(f'!{name}' for name in names)})"
    # Git matches attributes wrongly below a common prefix, so the scope is applied here.
    paths = split_paths(repo.git("ls-files", "-z", "--", literal(""), with_none))
    return {path for path in paths if path.startswith(f"{scope}/")} if scope else set(paths)


def _resized(repo: Repository, index: Listing, paths: set[str] | None) -> set[str]:
    records = [
        record
        for record in index
        if record.flag == "H" and record.mode != GITLINK and (paths is None or record.path in paths)
    ]
    blobs = "".join(f"{record.id}\n" for record in records).encode()
    sizes = repo.git("cat-file", "--batch-check=%(objectsize)", "--buffer", stdin=blobs).splitlines()
    root = f"{repo.root}/"
    return {record.path for record, size in zip(records, sizes, strict=True) if _size(root + record.path) != size}


def _size(path: str) -> bytes | None:
    try:
        return b"%d" % os.lstat(path).st_size
    except OSError:
        return None
