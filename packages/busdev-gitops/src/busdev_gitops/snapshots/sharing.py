"""One folder of contents for the snapshots of many stores, and dropping what none of them needs."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from busdev_gitops.disk.locks import lock_file
from busdev_gitops.disk.store import GENERATION, GROWTH, Store
from busdev_gitops.repository import file_errors
from busdev_gitops.snapshots.object_links import release_objects


class SharedStore:
    """Give it to `take_snapshot`: equal contents are then kept once, and unchanged files are not read again."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self._store = Store(self.folder)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Keep `sweep` away while snapshots that are not saved yet are needed."""
        with self._users() as users:
            lock_file(users, shared=True)
            yield

    def growth(self) -> int:
        """Return the bytes that were added since the last sweep."""
        counts = (self._store.read(GROWTH) or b"").split()
        return sum(int(count) for count in counts if count.isdigit())

    def weigh(self, folders: Iterable[str | Path]) -> Iterator[int]:
        """Yield for each folder the bytes that the snapshots saved below it need, and no earlier folder's do."""
        seen: set[str] = set()
        for folder in folders:
            new = self._needed_below(Path(folder)) - seen
            seen |= new
            yield sum(self._store.path(blob).stat().st_size for blob in new if self._store.has(blob))

    def sweep(self, folders: Iterable[str | Path]) -> None:
        """Drop the contents that no snapshot saved below these folders needs. While it is in use, do nothing."""
        from busdev_gitops.snapshots.snapshot import LATEST

        with self._users() as users:
            if not lock_file(users, wait=False):
                return
            live = {GENERATION}.union(*(self._needed_below(Path(folder)) for folder in folders))
            names = {path.name for path in self._store.objects.glob("*")}
            # The next snapshot trusts these, so they go before anything that they name.
            for latest in [name for name in names if name.startswith(LATEST)]:
                if not self._needed(self._store.path(latest)) & names <= live:
                    self._store.path(latest).unlink()
                names.remove(latest)
            for name in names - live:
                self._store.path(name).unlink(missing_ok=True)

    def release_history(self) -> None:
        """Let go of the object files that git has dropped. While it is in use, do nothing."""
        with self._users() as users:
            if not lock_file(users, wait=False):
                return
            release_objects(self.folder)

    def _users(self) -> IO[bytes]:
        with file_errors(f"cannot use {self.folder}"):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            return (self.folder / "users").open("a+b")

    def _needed_below(self, folder: Path) -> set[str]:
        return set().union(*map(self._needed, folder.rglob("*.json")))

    def _needed(self, saved: Path) -> set[str]:
        """A snapshot that cannot be read needs nothing; nor does one that has its own contents."""
        from busdev_gitops.snapshots.backups.backup import backup_contents, is_backup
        from busdev_gitops.snapshots.layer import decode_layer
        from busdev_gitops.snapshots.snapshot import check_version

        needed = set()
        with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
            document = json.loads(saved.read_bytes())
            if is_backup(document):
                return set(backup_contents(document, self._store))
            check_version(document, saved)
            for data in document["layers"].values() if document.get("shared") else ():
                needed |= {data["index"], *(page for pages in data["tables"].values() for page in pages)}
                needed.update(decode_layer(data, self._store).contents())
        return needed
