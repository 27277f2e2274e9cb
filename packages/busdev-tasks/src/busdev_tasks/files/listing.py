"""Listing a folder through a cache."""

import os
import re
from collections.abc import Mapping

from busdev_tasks.errors import TaskError
from busdev_tasks.files.cache import Cache
from busdev_tasks.files.document import Document
from busdev_tasks.files.entry import Broken, Entry, identify, summarize
from busdev_tasks.files.reading import decode, read_bytes, within_limit
from busdev_tasks.files.rules import Kind
from busdev_tasks.files.state import State, digest

_VERSION = 3  # Raise it whenever `summarize` changes.


def file_names(state: State, folder: str) -> list[str]:
    """The names in a folder that need not exist."""
    try:
        return os.listdir(state.root / folder)  # noqa: PTH208 - only the names are wanted, thousands of them
    except FileNotFoundError:
        return []
    except OSError as error:
        raise TaskError(f"cannot list {folder}: {error.strerror}", "it must be a folder that you can read") from error


def list_folder(
    state: State, kind: Kind, folder: str, files: Mapping[str, bytes] | None = None
) -> tuple[list[Entry], list[Broken]]:
    """The files of a kind in order of id, and those that cannot be read. `files`, by name, stand in for the disk."""
    cache = Cache(state, kind, _VERSION)
    cached, fresh = cache.load(), {}
    entries, broken = [], []
    for name in file_names(state, folder) if files is None else files:
        if not (identity := identify(kind, name)):
            continue
        path, data = f"{folder}/{name}", b""
        try:
            data = read_bytes(f"{state.root}/{path}", path) if files is None else within_limit(files[name], path)
            key = digest(data)
            fresh[key] = cached.get(key) or summarize(Document(kind, decode(data, path), path))
            entries.append(Entry(kind, *identity, path, key, *fresh[key]))
        except TaskError as error:
            named = re.findall(rb"(?m)^feature_id:[ \t\"']*([A-Za-z0-9]+)", data)
            parent = named[0].decode().upper() if len(set(named)) == 1 else ""
            broken.append(Broken(kind, *identity, path, str(error), error.hint, parent))
    if files is None and fresh and fresh.keys() != cached.keys():
        cache.save(fresh)
    return sorted(entries, key=_order), sorted(broken, key=_order)


def _order(file: Entry | Broken) -> tuple[str, int, str, str]:
    return file.id.rstrip("0123456789"), len(file.id), file.id, file.path
