"""The git directory of a repository that lies among the working files, where `git clean -ffd` can delete it."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from busdev_gitops.disk.store import Entry, Store, blob_id, link_or_copy
from busdev_gitops.disk.writing import write_entry
from busdev_gitops.index import REGULAR

# Git and Git LFS name these by their content and never change them, so a link is as good as a copy.
_OBJECT = re.compile(r"(?:^|/)(objects/(?:(?:[0-9a-f]{2}/)+[0-9a-f]{38,}|pack/pack-[0-9a-f]+\.\w+))\Z")
_LINKED = "linked-"


def keep_git_folder(
    git_dir: Path, store: Store, earlier: Mapping[str, Entry | None], earlier_time: int
) -> dict[str, Entry | None]:
    """Keep all that is in it, less locks and our own records, and return that by path. None is a folder."""
    kept: dict[str, Entry | None] = {}
    waiting = [""]
    while waiting:
        folder = waiting.pop()
        # A git process may be at work there.
        with suppress(FileNotFoundError), os.scandir(git_dir / folder) as items:
            for item in items:
                name = folder + item.name
                if name.endswith(".lock") or name.startswith(("bus-dev", "busdev", ".bus-dev")):
                    continue
                if item.is_dir(follow_symlinks=False):
                    kept[name] = None
                    waiting.append(f"{name}/")
                elif found := _OBJECT.search(name):
                    with suppress(FileNotFoundError):
                        key = _LINKED + blob_id("sha1", 0, [f"{found[1]} {item.stat().st_size}".encode()])
                        store.link(item.path, key)
                        kept[name] = Entry(REGULAR, key)
                elif entry := store.keep(item.path, "sha1", earlier.get(name), earlier_time):
                    kept[name] = entry
    return kept


def fill_git_folder(
    git_dir: Path, store: Store, kept: Mapping[str, Entry | None], token: str = "", *, objects_only: bool = False
) -> None:
    """Add what it lacks. HEAD comes last, so git sees no repository there until it is whole."""
    git_dir.mkdir(exist_ok=True)
    for name in sorted(kept, key=lambda name: (name == "HEAD", name.endswith(".idx"), name)):
        entry, target = kept[name], git_dir / name
        if os.path.lexists(target) or (objects_only and not name.startswith("objects/")):
            continue
        if entry is None:
            target.mkdir()
        elif entry.id.startswith(_LINKED):
            link_or_copy(store.path(entry.id), target, token)
        elif (data := store.read(entry.id)) is not None:
            write_entry(git_dir, name, entry, data, token)
