"""Files that git calls unchanged although their bytes are not those of their blobs."""

import os
import re
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from busdev_gitops.pathspecs import matching
from busdev_gitops.repository import Repository, join_paths, literal, split_paths

_ATTRIBUTES = ("text", "eol", "crlf", "ident", "filter", "working-tree-encoding")
# A checked-out file's blob, path, and size on disk as the index has it: far quicker than a stat of each file.
_ENTRY = re.compile(rb"H 100... ([^ ]+) 0\t([^\0]*)\0[^s]*size: (\d+)")

_WRITTEN = re.compile(rb"([^\0]*)\0  ctime: (\d+):(\d+)\n[^f]*flags: \w+\n")


class Converted(NamedTuple):
    """Files that need a copy, and those of Git LFS, which keeps a copy of its own."""

    copy: set[str]
    smudged: set[str]


def converted_files(repo: Repository, scope: str) -> Converted:
    """Find the tracked files that a filter or a line-end conversion stands between, without reading any."""
    autocrlf = repo.settings().is_on("core.autocrlf")
    if not (listing := _list(repo, () if autocrlf else _ATTRIBUTES, "--stage", "-t", "--debug")):
        return Converted(set(), set())
    # Git matches attributes wrongly below a common prefix, so the scope is applied afterwards.
    resized = set(matching(_resized(repo, listing), [literal(scope)]))
    # Only a filter or an encoding can change the bytes and keep the size.
    filtered = set(matching(split_paths(_list(repo, ("filter", "working-tree-encoding"))), [literal(scope)]))
    lfs = {path for path, name in filters(repo, filtered).items() if name == "lfs"}
    return Converted((resized | filtered) - lfs, resized & lfs)


def conversion_rules(repo: Repository) -> str:
    """Return a value that changes with the settings, and the attributes outside the tree, that decide conversions."""
    settings = dict(repo.settings().like(r"core\.(autocrlf|attributesfile)"))
    home = repo.env.get("HOME", "")
    usual = f"{repo.env.get('XDG_CONFIG_HOME') or f'{home}/.config'}/git/attributes"
    named = settings.get("core.attributesfile", usual)
    files = (repo.common_dir / "info/attributes", repo.root / (home + named[1:] if named.startswith("~/") else named))
    sums = [zlib.crc32(file.read_bytes()) for file in files if os.access(file, os.R_OK) and file.is_file()]
    return repr([settings, sums])


def has_attributes(paths: Iterable[str]) -> bool:
    """Tell whether one of the paths is a file of attributes."""
    return any(path.endswith(".gitattributes") for path in paths)


def rewritten_files(repo: Repository, scope: str, since: int) -> set[str]:
    """Find the files that were written after `since` and that git has taken in, so that it calls them unchanged."""
    entries = _WRITTEN.findall(repo.git("ls-files", "-z", "--debug", "--", literal(scope)))
    moment = divmod(since, 10**9)
    # Some builds of git keep only the seconds.
    paths = {os.fsdecode(path) for path, seconds, rest in entries if (int(seconds), int(rest) or 10**9) >= moment}
    # An entry that was put back has no time, so the file's own has to tell.
    for path in (os.fsdecode(path) for path, seconds, _ in entries if seconds == b"0"):
        with suppress(OSError):
            if (repo.root / path).lstat().st_ctime_ns >= since:
                paths.add(path)
    return paths


def filters(repo: Repository, paths: set[str]) -> dict[str, str]:
    """Map those of the paths that have a filter to its name."""
    if not paths:
        return {}
    fields = split_paths(repo.git("check-attr", "-z", "--stdin", "filter", stdin=join_paths(paths)))
    named = zip(fields[::3], fields[2::3], strict=True)
    return {path: name for path, name in named if name not in ("unspecified", "unset", "set")}


def _list(repo: Repository, attributes: Sequence[str], *options: str) -> bytes:
    """List the files that have any of the attributes, or with none given, all files."""
    with_none = [f":(exclude,attr:{' '.join(f'!{name}' for name in attributes)})"] if attributes else []
    return repo.git("ls-files", "-z", *options, "--", ".", *with_none)


def _resized(repo: Repository, listing: bytes) -> set[str]:
    entries = _ENTRY.findall(listing)
    blobs = b"\n".join([*(blob for blob, _, _ in entries), b""])
    sizes = repo.git("cat-file", "--batch-check=%(objectsize)", "--buffer", stdin=blobs).splitlines()
    return {os.fsdecode(path) for (_, path, working), size in zip(entries, sizes, strict=True) if working != size}
