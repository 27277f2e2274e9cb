"""A diff cut to a budget, with a fair share for each file."""

import posixpath
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from busdev_gitops.repository import Repository, literal, split_paths, stream_lines

# Whatever the user has configured, the output is git's own plain patch.
PLAIN_DIFF = (
    *("-c", "core.quotePath=false", "diff", "--no-ext-diff", "--no-textconv", "--no-color", "--find-renames"),
    *("--ignore-submodules=none", "--submodule=short"),
)
_LOCK_ENDINGS = (".lock", ".lockb", ".lockfile", "-lock.json", "-lock.yaml", ".lock.json", ".lock.hcl")
_LOCK_NAMES = ("go.sum", "go.work.sum", "npm-shrinkwrap.json", "Package.resolved")
_SMALLEST_SHARE = 400
_MOST_FILES = 400
_LINE_WIDTH = 1000
_CUT = b"[the rest of this diff is left out]\n"
_LETTERS = {"A": "added", "D": "deleted", "R": "renamed"}


class FileDiff(NamedTuple):
    """One changed file. `source` is its name before a rename; a binary file has no line counts."""

    kind: str
    path: str
    source: str
    added: int | None
    removed: int | None

    @property
    def is_lock(self) -> bool:
        """Whether a package manager wrote this file."""
        return self.path.endswith(_LOCK_ENDINGS) or posixpath.basename(self.path) in _LOCK_NAMES

    @property
    def size(self) -> int:
        """The number of lines that changed."""
        return (self.added or 0) + (self.removed or 0)

    def summary(self, prefix: str = "") -> str:
        """Say in one line what happened to the file."""
        names = " -> ".join(printable(prefix + name) for name in dict.fromkeys((self.source, self.path)))
        counts = "binary" if self.added is None else f"+{self.added} -{self.removed}"
        return f"{self.kind} {names} ({counts}{', lock file' if self.is_lock else ''})"


class Staged(NamedTuple):
    """The files in which an index differs from `base` (none: HEAD), and the prefix to show before their paths."""

    repo: Repository
    files: Sequence[FileDiff]
    base: tuple[str, ...] = ()
    prefix: str = ""

    @property
    def labels(self) -> tuple[str, str]:
        """The options that make a patch name its files from the top root."""
        return f"--src-prefix=a/{self.prefix}", f"--dst-prefix=b/{self.prefix}"


def printable(path: str) -> str:
    """Return a path as one line of valid text."""
    return path if path.isprintable() else ascii(path)


def staged_files(repo: Repository, *args: str) -> list[FileDiff]:
    """List the files in which the index differs from HEAD, or from the commit in `args`."""
    fields = iter(split_paths(repo.git(*PLAIN_DIFF, "--cached", "--raw", "--numstat", "-z", *args)))
    kinds: dict[str, str] = {}
    files = []
    for field in fields:
        if field.startswith(":"):
            letter = field.rpartition(" ")[2][0]
            names = [next(fields) for _ in range(2 if letter == "R" else 1)]
            kinds[names[-1]] = _LETTERS.get(letter, "changed")
            continue
        added, removed, path = field.split("\t", 2)
        source, path = (path, path) if path else (next(fields), next(fields))
        counts = (None, None) if added == "-" else (int(added), int(removed))
        files.append(FileDiff(kinds[path], path, source, *counts))
    return files


def describe_staged(repo: Repository, limit_bytes: int) -> str:
    """Describe the staged changes in at most `limit_bytes` of UTF-8: every file's name, then the diffs."""
    return describe([Staged(repo, staged_files(repo))], limit_bytes)


def describe(parts: Sequence[Staged], limit: int) -> str:
    """Describe the changes of several repositories within one budget."""
    files = [(part, file) for part in parts for file in part.files]
    if not files:
        return ""
    added, removed = sum(file.added or 0 for _, file in files), sum(file.removed or 0 for _, file in files)
    total = f"{len(files)} {'file' if len(files) == 1 else 'files'} changed, +{added} -{removed}\n".encode()
    names = "".join(f"{file.summary(part.prefix)}\n" for part, file in files).encode()
    stat = total + _cut(names, limit // 3, b"[more files are left out]\n") + b"\n"
    room = limit - len(stat)
    readable = [(part.prefix, file) for part, file in files if file.added is not None and not file.is_lock]
    # When not all fit, edits say more than deleted files or bare renames, and large edits more than small ones.
    readable.sort(key=lambda item: (item[1].kind == "deleted", -item[1].size))
    shown = set(readable[: max(0, min(room // _SMALLEST_SHARE, _MOST_FILES))])
    patches = [
        patch
        for part in parts
        for patch in _patches(part, [file for file in part.files if (part.prefix, file) in shown], room)
    ]
    share = _fair_share(map(len, patches), room)
    return (stat + b"".join(_cut(patch, share, _CUT) for patch in patches))[:limit].decode(errors="ignore")


def _patches(part: Staged, files: Sequence[FileDiff], room: int) -> list[bytes]:
    if not files:
        return []
    names = [literal(name) for file in files for name in {file.source, file.path}]
    options = ("--cached", "--unified=3", *part.labels)
    patches: list[bytearray] = []
    for line in stream_lines(part.repo, *PLAIN_DIFF, *options, *part.base, "--", *names, width=_LINE_WIDTH):
        if line.startswith(b"diff --git ") or not patches:
            patches.append(bytearray())
        if len(patches[-1]) <= room and not line.startswith(b"index "):
            patches[-1] += line.decode(errors="replace").encode()
    return [bytes(patch) for patch in patches]


def _fair_share(sizes: Iterable[int], room: int) -> int:
    """Return the most that one may take, so that what the small ones leave goes to the large ones."""
    waiting = sorted(sizes, reverse=True)
    while len(waiting) > 1 and waiting[-1] * len(waiting) <= room:
        room -= waiting.pop()
    return room // max(len(waiting), 1)


def _cut(text: bytes, size: int, mark: bytes) -> bytes:
    if len(text) <= size:
        return text
    return text[: text.rfind(b"\n", 0, max(size - len(mark), 0)) + 1] + mark
