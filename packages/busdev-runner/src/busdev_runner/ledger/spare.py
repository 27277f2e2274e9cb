"""Second names for the ledger and the files that `undo` needs, since an agent can delete the folder of records."""

from __future__ import annotations

import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Spare:
    """The ledger has a second name only while a step is open, so a person can still delete it to start afresh."""

    ledger_file: Path
    folder: Path

    def guard(self, change: int) -> None:
        _link(self.ledger_file, self.folder / "open" / str(change))

    def release(self, change: int) -> None:
        (self.folder / "open" / str(change)).unlink(missing_ok=True)

    def guarding(self) -> bool:
        return any(self.folder.glob("open/*"))

    def keep(self, path: Path) -> None:
        """Give a file of the records a second name."""
        _link(path, self.twin(path))

    def twin(self, path: Path) -> Path:
        return self.folder / "records" / path.relative_to(self.ledger_file.parent)

    def revive_ledger(self) -> bool:
        """Put the ledger back if it was deleted during a step, and tell whether it was."""
        for link in self.folder.glob("open/*"):
            (self.folder / "deleted").touch()
            self.ledger_file.parent.mkdir(exist_ok=True)
            with suppress(FileExistsError):
                self.ledger_file.hardlink_to(link)
            return True
        return False

    def revive_files(self) -> bool:
        """Put the rest back, once whatever deleted it has ended. Tells whether anything was deleted."""
        if not self.ledger_file.exists():
            self.revive_ledger()
        if not (self.folder / "deleted").exists():
            return False
        for twin in (path for path in self.folder.glob("records/**/*") if path.is_file()):
            _link(twin, self.ledger_file.parent / twin.relative_to(self.folder / "records"))
        (self.folder / "deleted").unlink(missing_ok=True)
        return True

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


def _link(source: Path, target: Path) -> None:
    """On a file system without hard links there is no spare."""
    with suppress(OSError):
        target.parent.mkdir(parents=True, exist_ok=True)
        target.hardlink_to(source)
