"""One repository's part of a snapshot, and the form in which it is stored."""

import json
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from busdev_gitops.disk.store import Entry, Store
from busdev_gitops.index import GITLINK, SYMLINK, Listing
from busdev_gitops.pathspecs import folders_of

_ROWS_A_PAGE = 256


@dataclass(frozen=True)
class Layer:
    """Its paths are relative to that repository. The fields with defaults are unknown in format 1."""

    git_dir: str  # From the top root, so that the whole can be moved.
    head: str | None
    branch: str | None
    index: Listing
    files: Mapping[str, Entry | None]  # Those that the index does not describe; None is known to be absent.
    uncommitted: frozenset[str]
    ignored: frozenset[str]  # A folder ends in a slash.
    globs: frozenset[str]  # What matches one was looked at, ignored or not.
    intended: frozenset[str]  # Added with --intent-to-add.
    smudged: frozenset[str]  # Git LFS files, whose blob is only a pointer.
    controls: Mapping[str, Entry]  # Hooks and config files, from the common git directory.
    index_stamp: str = ""
    converted: frozenset[str] | None = None  # Those of `files` that a conversion stands between, if that is known.
    conversion_rules: str = ""  # As they were when `converted` was found.
    only_staged: frozenset[str] = frozenset()  # The index holds a version that neither HEAD nor the file has.
    committed: Mapping[str, str] = field(default_factory=dict)  # The blob that HEAD has for each uncommitted file.
    usual_permissions: int | None = None
    permissions: Mapping[str, int] = field(default_factory=dict)  # Of the committed files that have unusual ones.
    # Whether `permissions` has every unusual file that is still as the index has it.
    permissions_settled: bool = False
    folders: Mapping[str, int] = field(default_factory=dict)  # The permissions of each folder that holds a file.
    refs: Mapping[str, str] = field(default_factory=dict)  # Branches and tags: full name to id.
    stashes: Mapping[str, str] = field(default_factory=dict)  # Id to message.
    # All of a git directory that lies among the working files. None is a folder.
    git_files: Mapping[str, Entry | None] = field(default_factory=dict)

    def entry(self, path: str) -> Entry | None:
        """Return the working file at `path`, or None."""
        if path in self.files:
            return self.files[path]
        for record in self.index.find(path):
            if record.mode != GITLINK and record.flag not in "Ss":
                permissions = None if record.mode == SYMLINK else self.permissions.get(path, self.usual_permissions)
                return Entry(record.mode, record.id, permissions)
        return None

    def hides(self, path: str) -> bool:
        """Tell whether `path` was ignored, so that nothing is known of it."""
        if not self.ignored or path in self.files:
            return False
        if self.ignored.isdisjoint((path, *folders_of(path))) or self.index.find(path):
            return False
        return not any(PurePosixPath("/", path).match(f"/{pattern}") for pattern in self.globs)

    def contents(self) -> Iterator[str]:
        """Yield the id of each content that the store may hold for it."""
        for table in (self.files, self.controls, self.git_files):
            yield from (entry.id for entry in table.values() if entry)
        for path in self.uncommitted:
            yield from (record.id for record in self.index.find(path))


def encode_layer(layer: Layer, store: Store) -> dict[str, Any]:
    """Put the tables into the store, and return what names them."""
    tables: dict[str, Mapping[str, object]] = {
        "files": layer.files,
        "uncommitted": dict.fromkeys(layer.uncommitted, 1),
        "ignored": dict.fromkeys(layer.ignored, 1),
        "globs": dict.fromkeys(layer.globs, 1),
        "intended": dict.fromkeys(layer.intended, 1),
        "smudged": dict.fromkeys(layer.smudged, 1),
        "controls": layer.controls,
        "only_staged": dict.fromkeys(layer.only_staged, 1),
        "committed": layer.committed,
        "permissions": layer.permissions,
        "folders": layer.folders,
        "refs": layer.refs,
        "stashes": layer.stashes,
        "git_files": layer.git_files,
    }
    if layer.converted is not None:
        tables["converted"] = dict.fromkeys(layer.converted, 1)
    if not (layer.index.stored_as and store.has(layer.index.stored_as)):
        layer.index.stored_as = store.add(layer.index.data)
    return {
        "git_dir": layer.git_dir,
        "head": layer.head,
        "branch": layer.branch,
        "index": layer.index.stored_as,
        "index_stamp": layer.index_stamp,
        "conversion_rules": layer.conversion_rules,
        "usual_permissions": layer.usual_permissions,
        "permissions_settled": layer.permissions_settled,
        "tables": {name: [store.add(page) for page in pages_of(table)] for name, table in tables.items()},
    }


def decode_layer(data: dict[str, Any], store: Store) -> Layer:
    """Read format 2, or format 1, which has its tables in `data`."""
    tables = {name: read_table(store, pages) for name, pages in data["tables"].items()} if "tables" in data else data
    return Layer(
        git_dir=data["git_dir"],
        head=data["head"],
        branch=data["branch"],
        index=Listing(store.path(data["index"]).read_bytes(), stored_as=data["index"]),
        files=decode_entries(tables["files"]),
        uncommitted=frozenset(tables["uncommitted"]),
        ignored=frozenset(tables["ignored"]),
        globs=frozenset(tables["globs"]),
        intended=frozenset(tables["intended"]),
        smudged=frozenset(tables["smudged"]),
        controls={name: Entry(*entry) for name, entry in tables["controls"].items()},
        index_stamp=data.get("index_stamp", ""),
        converted=frozenset(tables["converted"]) if "converted" in tables else None,
        conversion_rules=data.get("conversion_rules", ""),
        only_staged=frozenset(tables.get("only_staged", ())),
        committed=tables.get("committed", {}),
        usual_permissions=data.get("usual_permissions"),
        permissions=tables.get("permissions", {}),
        permissions_settled=data.get("permissions_settled", False),
        folders=tables.get("folders", {}),
        refs=tables.get("refs", {}),
        stashes=tables.get("stashes", {}),
        git_files=decode_entries(tables.get("git_files", {})),
    )


def pages_of(table: Mapping[str, object]) -> Iterator[bytes]:
    """A page ends after certain names, not after a count, so a changed row makes only its own page new."""
    page = {}
    for name in sorted(table):
        page[name] = table[name]
        if not zlib.crc32(name.encode(errors="replace")) % _ROWS_A_PAGE:
            yield json.dumps(page).encode()
            page = {}
    if page:
        yield json.dumps(page).encode()


def read_table(store: Store, pages: Iterable[str]) -> dict[str, Any]:
    """Join the stored pages of a table."""
    table: dict[str, Any] = {}
    for page in pages:
        table.update(json.loads(store.path(page).read_bytes()))
    return table


def decode_entries(table: Mapping[str, Any]) -> dict[str, Entry | None]:
    """Return the entries of a table that was read."""
    return {path: entry and Entry(*entry) for path, entry in table.items()}
