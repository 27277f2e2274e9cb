"""Which files a diff has. Contents are read only for the file that is shown."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import busdev_gitops as gitops

_STATUSES = {"A": "added", "D": "deleted", "R": "renamed"}
_PLAIN = ("--no-ext-diff", "--no-textconv", "--no-color")
# Finding any other rename would read every file.
_EXACT_RENAMES = "-M100%"


@dataclass(frozen=True)
class ChangedFile:
    path: str
    status: str
    old_path: str
    # The ids of the two contents. A working file has none.
    blobs: tuple[str, ...] = ()
    untracked: bool = False
    # Of its larger side; and a text that changes when the file does.
    size: int = 0
    version: str = ""

    @property
    def key(self) -> str:
        """Its path, as a URL can carry any."""
        return os.fsencode(self.path).hex()


@dataclass(frozen=True)
class Comparison:
    """From `base` to `tip` or, with an empty one, to the working files."""

    repo: gitops.Repository
    base: str
    tip: str

    @property
    def command(self) -> str:
        place = () if self.tip else ("-C", str(self.repo.root))
        return shlex.join(["git", *place, "diff", self.base[:12], *([self.tip[:12]] if self.tip else [])])

    def files(self) -> list[ChangedFile]:
        fields, found = iter(os.fsdecode(self._diff("--raw", "-z")).split("\0")[:-1]), []
        for head in fields:
            _, _, old, new, status = head.split()
            old_path = next(fields)
            path = next(fields) if status[0] == "R" else old_path
            found.append(ChangedFile(path, _STATUSES.get(status[0], "changed"), old_path, (old, new)))
        if self.tip:
            return found
        listing = self.repo.git("status", "--porcelain", "-z", "--untracked-files=all", "--no-renames")
        dirty = {line[3:]: line[:2] for line in os.fsdecode(listing).split("\0")[:-1]}
        # diff-index also lists a file that was only touched.
        found = [file for file in found if file.blobs[1].strip("0") or file.status == "deleted" or file.path in dirty]
        found += [ChangedFile(path, "added", path, untracked=True) for path, code in dirty.items() if code == "??"]
        return sorted(found, key=lambda file: file.path)

    def measured(self, files: Sequence[ChangedFile]) -> list[ChangedFile]:
        """The same files, with `size` and `version`."""
        asked = "".join(f"{blob}\n" for file in files for blob in file.blobs).encode()
        answers = self.repo.git("cat-file", "--batch-check=%(objectname) %(objectsize)", stdin=asked).decode()
        sizes = {blob: int(size) for blob, size in map(str.split, answers.splitlines()) if size.isdigit()}
        found = []
        for file in files:
            size, version = max((sizes.get(blob, 0) for blob in file.blobs), default=0), "".join(file.blobs[1:])[:12]
            if not self.tip:
                with suppress(OSError):
                    stat = (self.repo.root / file.path).lstat()
                    size, version = max(size, stat.st_size), str(stat.st_mtime_ns)
            found.append(replace(file, size=size, version=version))
        return found

    def patch(self, file: ChangedFile) -> bytes:
        if file.untracked:
            return self.repo.git("diff", "--no-index", *_PLAIN, "--", os.devnull, f"./{file.path}", check=False)
        return self._diff("-p", *_PLAIN, paths=(file.old_path, file.path))

    def _diff(self, *options: str, paths: Sequence[str] = ()) -> bytes:
        sides = ("diff-tree", "-r", self.base, self.tip) if self.tip else ("diff-index", self.base)
        return self.repo.git(*sides, _EXACT_RENAMES, *options, "--", *(f":(literal){path}" for path in paths))
