"""The lock, the journal and atomic writes.

They live in a folder of the working tree that ignores itself, because an agent's sandbox may not write the git
directory.
"""

import errno
import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from busdev_tasks.errors import TaskError
from busdev_tasks.files.locks import LOCK_SECONDS, LockTimeout, holding_file

FOLDER = ".bus/.tasks"
MAX_JOURNAL_BYTES = 4 * 1024 * 1024


def digest(data: bytes | None) -> str:
    """A file's hash, which git's conversion of line ends does not change; empty for no file."""
    if data is None:
        return ""
    return hashlib.sha256(data.replace(b"\r\n", b"\n") if b"\r" in data else data).hexdigest()[:32]


def _move(staged: Path, target: Path) -> None:
    """Replace `target` at once. For a flow's script, the sandbox makes our folder a mount of its own."""
    try:
        staged.replace(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        import shutil

        beside = target.with_name(f".{target.name}.staged")
        shutil.copy(staged, beside)
        beside.replace(target)
        staged.unlink()


class State:
    """The private folder of one store."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.folder = root / FOLDER
        self._journal = self.folder / "journal.ndjson"
        self._pending = self.folder / "pending.json"

    def prepare(self) -> None:
        """Make the folder, hidden from git."""
        self.folder.mkdir(parents=True, exist_ok=True)
        ignore = self.folder / ".gitignore"
        if not ignore.exists() or not ignore.stat().st_size:
            ignore.write_text("*\n")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the lock, after finishing a write that was cut short."""
        try:
            self.prepare()
            with holding_file(self.folder / "lock"):
                self._finish()
                yield
        except LockTimeout as error:
            raise TaskError(f"another process has held {FOLDER}/lock for {LOCK_SECONDS} s", "try again") from error
        except OSError as error:
            hint = "check the free space and the permissions, then run the command again"
            raise TaskError(f"cannot write {error.filename or self.folder}: {error.strerror}", hint) from error

    def recover(self) -> None:
        """Finish a write that was cut short, so that a reader sees all of it."""
        if self._pending.exists():
            with self.locked():
                pass

    def write(self, files: Mapping[str, bytes | None]) -> None:
        """Replace these files (None removes one), all or none. The caller holds the lock."""
        lines = []
        try:
            for number, (path, data) in enumerate(files.items()):
                target = self.root / path
                before = target.read_bytes() if target.exists() else None
                lines.append(json.dumps({"version": 1, "path": path, "before": digest(before), "after": digest(data)}))
                if data is not None:
                    target.parent.mkdir(parents=True, exist_ok=True)
                    if not os.access(target.parent, os.W_OK):
                        raise PermissionError(13, "Permission denied", str(target.parent))
                    staged = self._stage(f"{number}.staged", data)
                    if before is not None:
                        staged.chmod(target.stat().st_mode)
            self._append(lines)
            kept = {path: data is not None for path, data in files.items()}
            plan = {"version": 1, "folder": self.folder.stat().st_ino, "files": kept}
            self._stage("pending.staged", json.dumps(plan).encode()).replace(self._pending)
        finally:
            self._finish()

    def explains(self, path: str, before: bytes | None, after: bytes | None) -> bool:
        """Whether an unbroken chain of journal entries leads from `before` to `after`."""
        reached = {digest(before)}
        journal = self._journal.read_bytes() if self._journal.exists() else b""
        wanted = json.dumps(path).encode()
        for line in journal.splitlines():
            with suppress(ValueError, KeyError, TypeError):  # A kill can leave half a line.
                if wanted in line and (entry := json.loads(line))["path"] == path and entry["before"] in reached:
                    reached.add(entry["after"])
        return digest(after) in reached

    def _stage(self, name: str, data: bytes) -> Path:
        with (self.folder / name).open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        return self.folder / name

    def _append(self, lines: list[str]) -> None:
        if self._journal.exists() and self._journal.stat().st_size > MAX_JOURNAL_BYTES:
            self._stage("journal.staged", self._journal.read_bytes()[-MAX_JOURNAL_BYTES // 2 :]).replace(self._journal)
        with self._journal.open("a") as file:
            file.write("".join(f"\n{line}" for line in lines))

    def _planned(self) -> dict[str, bool]:
        """The pending list, if it was written in this very folder: one that came with a clone is not obeyed."""
        with suppress(ValueError, KeyError, TypeError):
            plan = json.loads(self._pending.read_bytes())
            if plan["folder"] == self.folder.stat().st_ino:
                return dict(plan["files"])
        return {}

    def _finish(self) -> None:
        """Once the pending list exists the write counts: move what is staged into place. Without it, drop that."""
        if self._pending.exists():
            try:
                for number, (path, kept) in enumerate(self._planned().items()):
                    staged = self.folder / f"{number}.staged"
                    if not kept:
                        (self.root / path).unlink(missing_ok=True)
                    elif staged.exists():
                        _move(staged, (self.root / path).resolve())
            except OSError:
                self._pending.unlink()  # A rename that failed once would stop every later command.
                raise
            self._pending.unlink()
        for staged in self.folder.glob("*.staged"):
            staged.unlink()
