"""The index as one listing that is cheap to store, search and compare, and private copies of it."""

import os
import re
from bisect import bisect_left
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from busdev_gitops.environment import with_config
from busdev_gitops.pathspecs import behind_symlink
from busdev_gitops.repository import Repository, file_errors, join_paths, literal, with_variables

GITLINK = "160000"
SYMLINK = "120000"
EXECUTABLE = "100755"
REGULAR = "100644"


class Record(NamedTuple):
    """One index entry. `flag` is S for skip-worktree, and in lower case for assume-unchanged."""

    flag: str
    mode: str
    id: str
    stage: str
    path: str


class Listing:
    """The output of `git ls-files --stage -v -z`. Only the entries asked for are parsed: there may be very many."""

    def __init__(self, data: bytes = b"", stored_as: str = "") -> None:
        self.data = data
        # Its id in a store, once that is known: hashing a large listing takes time.
        self.stored_as = stored_as

    @classmethod
    def read(cls, repo: Repository, scope: str = "") -> "Listing":
        """List the index of `repo`."""
        data = repo.git("ls-files", "--stage", "-v", "-z", *(["--", literal(scope)] if scope else []))
        return cls(b"".join(_unfolded(repo, data)) if b"S 040000 " in data else data)

    @cached_property
    def _lines(self) -> list[bytes]:
        return self.data.split(b"\0")[:-1]

    def __iter__(self) -> Iterator[Record]:
        return map(_parse, self._lines)

    def find(self, path: str) -> list[Record]:
        """Return the entries of a path: one, or several in a conflict."""
        name = os.fsencode(path)
        start = bisect_left(self._lines, name, key=_name)
        return [_parse(line) for line in self._lines[start : start + 3] if _name(line) == name]

    def checked_out(self) -> list[bytes]:
        """Return the names of the regular files that `git status` looks at."""
        return re.findall(rb"H 100[^\t]*\t([^\0]*)", self.data)

    def gitlinks(self) -> list[Record]:
        """Return the entries of submodules."""
        return self._matching(rb". 160000 ") if b" 160000 " in self.data else []

    def unwatched(self) -> list[Record]:
        """Return the entries whose files `git status` does not look at."""
        return self._matching(rb"[Sa-z] ")

    def differences(self, other: "Listing") -> set[str]:
        """Return the paths whose entries are not the same in both."""
        if self.data == other.data:
            return set()
        return {os.fsdecode(_name(line)) for line in set(self._lines).symmetric_difference(other._lines)}

    def _matching(self, start: bytes) -> list[Record]:
        return [_parse(line) for line in re.findall(rb"\0(" + start + rb"[^\0]*)", b"\0" + self.data)]


def _unfolded(repo: Repository, listing: bytes) -> Iterator[bytes]:
    """Where an index is both split and sparse, git lists a folder outside the checkout in place of its files."""
    for line in listing.split(b"\0")[:-1]:
        if not line.startswith(b"S 040000 "):
            yield line + b"\0"
            continue
        for item in repo.git("ls-tree", "-r", "-z", _parse(line).id).split(b"\0")[:-1]:
            details, _, name = item.partition(b"\t")
            mode, _, blob = details.split()
            yield b"S %s %s 0\t%s%s\0" % (mode, blob, _name(line), name)


def with_full_index(repo: Repository) -> Repository:
    """Give a view that reads and writes every entry. Git can leave a split, sparse index that it reads no other way."""
    if not (repo.git_dir / "info" / "sparse-checkout").exists() or not any(repo.git_dir.glob("sharedindex.*")):
        return repo
    return with_variables(repo, **with_config(repo.env, "index.sparse", "false"))


def _name(line: bytes) -> bytes:
    return line.partition(b"\t")[2]


def _parse(line: bytes) -> Record:
    details, _, path = os.fsdecode(line).partition("\t")
    flag, mode, blob, stage = details.split(" ")
    return Record(flag, mode, blob, stage, path)


def read_gitlinks(repo: Repository, scope: str = "") -> list[Record]:
    """Return the entries of submodules. Most repositories have none, which shows without asking git."""
    with suppress(OSError):
        data = Path(repo.env.get("GIT_INDEX_FILE") or repo.git_dir / "index").read_bytes()
        # Every version of the index holds an entry's mode as these four bytes. A split one has entries elsewhere.
        if int(GITLINK, 8).to_bytes(4) not in data and not any(repo.git_dir.glob("sharedindex.*")):
            return []
    return Listing.read(repo, scope).gitlinks()


def index_fingerprint(repo: Repository) -> str:
    """Return a value that changes when the staged content does, and not when git refreshes the index."""
    import hashlib

    return hashlib.sha256(repo.git("ls-files", "--stage", "-z")).hexdigest()


def index_stamp(repo: Repository) -> str:
    """Return a value that changes whenever the index is written; "" if its listing can change without that."""
    # In a sparse checkout, git clears the flag of a file that is there as it reads the index.
    if (repo.git_dir / "info" / "sparse-checkout").exists():
        return ""
    try:
        with (repo.git_dir / "index").open("rb") as file:
            found = os.fstat(file.fileno())
            file.seek(max(found.st_size - 20, 0))
            checksum = file.read()
    except FileNotFoundError:
        return ""
    return f"{found.st_size}:{found.st_mtime_ns}:{found.st_ino}:{checksum.hex()}"


def update_entries(repo: Repository, paths: Collection[str], *options: str) -> None:
    """Make the index entries of these paths match the working files, deleted ones too."""
    # Git refuses to look at a path behind a symlink, so those are dropped by name.
    gone = {path for path in paths if behind_symlink(repo.root, path)}
    if gone:
        repo.git("update-index", "--force-remove", "-z", "--stdin", stdin=join_paths(gone))
    if rest := sorted(set(paths) - gone):
        repo.git("update-index", "--add", "--remove", "--replace", *options, "-z", "--stdin", stdin=join_paths(rest))


@contextmanager
def private_index(repo: Repository, *, copy: bool) -> Iterator[tuple[Repository, Path]]:
    """Give a view of `repo` whose index, empty or a copy, is in a temporary folder; and that folder."""
    import shutil
    import tempfile

    # With the process in its name, it can be removed after a kill.
    prefix = f"bus-dev-{os.getpid()}-"
    with file_errors("cannot use a temporary folder"), tempfile.TemporaryDirectory(prefix=prefix) as name:
        index = Path(name, "index")
        if copy and (repo.git_dir / "index").exists():
            # With its time, by which git knows the entries whose stat data it cannot trust.
            shutil.copy2(repo.git_dir / "index", index)
        may_split = repo.settings().is_on("core.splitindex") or any(repo.git_dir.glob("sharedindex.*"))
        env = with_config(repo.env, "core.splitIndex", "false") if may_split else dict(repo.env)
        yield with_variables(repo, **env | {"GIT_INDEX_FILE": str(index)}), index.parent


@contextmanager
def scratch(repo: Repository, *, copy: bool) -> Iterator[tuple[Repository, Path]]:
    """Like `private_index`, with new objects in the temporary folder too, so that the repository is only read."""
    with private_index(repo, copy=copy) as (view, folder):
        objects = folder / "objects"
        (objects / "info").mkdir(parents=True)
        (objects / "info" / "alternates").write_bytes(os.fsencode(repo.common_dir / "objects") + b"\n")
        env = with_config(view.env, "core.safecrlf", "false")
        yield with_variables(view, **env | {"GIT_OBJECT_DIRECTORY": str(objects)}), folder
