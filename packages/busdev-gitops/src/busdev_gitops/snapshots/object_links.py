"""Second names for a repository's object files, so that a commit outlives a `git gc --prune=now` during a step.

Links take no room until git drops its own name. A folder of objects is listed again only when it has changed.
"""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

from busdev_gitops.disk.store import write_atomically

_FOLDER = re.compile(r"[0-9a-f]{2}|pack")
_FILE = re.compile(r"[0-9a-f]{38,}|pack-[0-9a-f]+\.(pack|idx|promisor|mtimes)")


def link_objects(shared: Path, common_dir: Path, now: int) -> None:
    """Bring the links up to date. Where the file system has no links, there are none."""
    links = _links(shared, common_dir)
    known: dict[str, int] = {}
    with suppress(OSError, ValueError):
        known = json.loads((links / "times.json").read_bytes())["folders"]
    times = dict(known)
    with suppress(OSError):
        with os.scandir(common_dir / "objects") as items:
            found = {item.name: item.stat().st_mtime_ns for item in items if _FOLDER.fullmatch(item.name)}
        for name in {*found, *known}:
            if found.get(name) != known.get(name):
                _link_folder(common_dir / "objects", links, name)
                if name in found:
                    # A folder written in this tick can change again under the same time.
                    times[name] = found[name] if found[name] < now else 0
                else:
                    del times[name]
        if times != known:
            document = {"version": 1, "source": os.path.relpath(common_dir, shared), "folders": times}
            write_atomically(links / "times.json", json.dumps(document).encode())


def return_objects(shared: Path, common_dir: Path) -> None:
    """Give the repository the object files that it has lost. An index comes after its pack."""
    links = _links(shared, common_dir)
    for file in sorted([*links.glob("held/*/*"), *links.glob("dropped/*/*")], key=lambda path: path.suffix == ".idx"):
        target = common_dir / "objects" / file.parent.name / file.name
        with suppress(FileExistsError, FileNotFoundError):
            target.parent.mkdir(exist_ok=True)
            target.hardlink_to(file)
            os.utime(target)  # An ordinary `git gc` spares unreachable objects only while they are new.


def release_objects(shared: Path) -> None:
    """Let go of what git has dropped, and of repositories that are gone. No step may be under way."""
    import shutil

    for links in (shared / "history").glob("*"):
        shutil.rmtree(links / "dropped", ignore_errors=True)
        with suppress(OSError, ValueError):
            if not (shared / json.loads((links / "times.json").read_bytes())["source"]).exists():
                shutil.rmtree(links)


def _links(shared: Path, common_dir: Path) -> Path:
    import hashlib

    return shared / "history" / hashlib.sha256(os.fsencode(os.path.relpath(common_dir, shared))).hexdigest()[:16]


def _link_folder(objects: Path, links: Path, name: str) -> None:
    source, held, dropped = objects / name, links / "held" / name, links / "dropped" / name
    held.mkdir(parents=True, exist_ok=True)
    wanted, there = _names(source), _names(held)
    # Git, or a run beside this one, may get to a file first.
    for file in wanted - there:
        with suppress(FileExistsError, FileNotFoundError):
            os.link(f"{source}/{file}", f"{held}/{file}")
    for file in there - wanted:
        dropped.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):
            (held / file).replace(dropped / file)


def _names(folder: Path) -> set[str]:
    return set(filter(_FILE.fullmatch, os.listdir(folder))) if folder.is_dir() else set()  # noqa: PTH208
