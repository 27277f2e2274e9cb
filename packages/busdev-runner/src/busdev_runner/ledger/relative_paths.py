"""The migration that replaces absolute paths with names. The repository may have been moved or copied before it."""

from __future__ import annotations

import os
import sqlite3
from pathlib import Path

from busdev_gitops import LINKED, Places, git_dir_of, listed_worktrees

# The kinds of fact whose key was a folder.
_BY_FOLDER = ("secrets", "uncovered", "uncopied")


def make_paths_relative(connection: sqlite3.Connection, ledger_file: Path) -> None:
    """Rewrite the folders in `runs`, `changes` and the keys of facts."""
    old = _OldPlaces(connection, Places(ledger_file.parent.parent))
    for table, column in (("runs", "root"), ("runs", "tree"), ("changes", "tree")):
        rows = connection.execute(f"SELECT id, {column} FROM {table} WHERE {column} LIKE '/%'").fetchall()
        names = {path: old.name_of(Path(path)) for path in {path for _, path in rows}}
        updates = [(names[path], row) for row, path in rows]
        connection.executemany(f"UPDATE {table} SET {column} = ? WHERE id = ?", updates)
    for kind in _BY_FOLDER:
        query = "SELECT key FROM facts WHERE kind = ? AND key LIKE '/%' ORDER BY rowid"
        for (key,) in connection.execute(query, [kind]).fetchall():
            renaming = "UPDATE OR REPLACE facts SET key = ? WHERE kind = ? AND key = ?"
            connection.execute(renaming, [old.name_of(Path(key)), kind, key])


class _OldPlaces:
    """Works out which of the stored folders were the main checkout, and which were linked worktrees."""

    def __init__(self, connection: sqlite3.Connection, places: Places) -> None:
        self._places = places
        self._names = {root: LINKED + admin.name for root, admin in listed_worktrees(places.common_dir).items()}
        # Where the main checkout has been, the latest first.
        self._mains: list[Path] = []
        # A run at the top of any checkout has the name of the main checkout as its module.
        query = """
            SELECT tree, MIN(id), MAX(id), MAX(CASE WHEN root = tree THEN module END) FROM runs
            WHERE tree LIKE '/%' GROUP BY tree ORDER BY MAX(id) DESC"""
        rows = [(Path(tree), first, last, module) for tree, first, last, module in connection.execute(query)]
        arrived = min((first for tree, first, _, _ in rows if tree == places.main), default=float("inf"))
        for tree, _, last, module in rows:
            if tree in self._names:
                continue
            if git_dir_of(tree) == places.common_dir.resolve():
                self._names[tree] = places.name_of(tree)
                self._mains.append(tree)
            elif places.main and last < arrived and self._was_main(tree, module):
                self._names[tree] = "."
                self._mains.append(tree)
            else:
                self._names[tree] = LINKED + tree.name

    def _was_main(self, tree: Path, module: str | None) -> bool:
        if git_dir := git_dir_of(tree):
            return git_dir.parent.name != "worktrees"
        if module:
            return module == tree.name
        return not self._mains and ".bus-dev-" not in tree.name

    def name_of(self, path: Path) -> str:
        for folder in (path, *path.parents):
            if folder in self._names:
                return str(self._names[folder] / path.relative_to(folder))
            if ".bus-dev-" in folder.name:  # A worktree of ours that was removed.
                return str(Path(LINKED, folder.name, path.relative_to(folder)))
        if self._mains and self._names[self._mains[0]] == ".":
            return os.path.relpath(path, self._mains[0])
        return self._places.name_of(path)
