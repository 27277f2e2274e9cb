"""The SQLite file behind the ledger, and its schema."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from busdev_runner.errors import Failure
from busdev_runner.ledger.connections import borrowed_connection


def _make_paths_relative(connection: sqlite3.Connection, path: Path) -> None:
    from busdev_runner.ledger.relative_paths import make_paths_relative

    make_paths_relative(connection, path)


# One entry a format version: a new version adds the statements, or the function, that lead to it.
_MIGRATIONS: tuple[str | Callable[[sqlite3.Connection, Path], None], ...] = (
    """
    CREATE TABLE runs (
        id INTEGER PRIMARY KEY AUTOINCREMENT, command TEXT, module TEXT, root TEXT, tree TEXT,
        started_at REAL, ended_at REAL, status TEXT, exit_code INTEGER, pid INTEGER, pid_started REAL, bytes INTEGER);
    CREATE TABLE steps (
        id INTEGER PRIMARY KEY AUTOINCREMENT, run INTEGER, name TEXT, started_at REAL, ended_at REAL,
        outcome TEXT, detail TEXT, pid INTEGER, pid_started REAL, task TEXT);
    CREATE TABLE attempts (
        id INTEGER PRIMARY KEY AUTOINCREMENT, run INTEGER, step INTEGER, executor TEXT, runtime TEXT, model TEXT,
        started_at REAL, cause TEXT, input_tokens INTEGER, output_tokens INTEGER, cost_usd REAL);
    CREATE TABLE changes (
        id INTEGER PRIMARY KEY AUTOINCREMENT, run INTEGER, step INTEGER, tree TEXT, scope TEXT, files TEXT);
    CREATE TABLE facts (kind TEXT, key TEXT, value TEXT, PRIMARY KEY (kind, key));
    CREATE INDEX steps_of_run ON steps (run);
    CREATE INDEX steps_of_task ON steps (task);
    CREATE INDEX attempts_of_run ON attempts (run);
    CREATE INDEX attempts_by_time ON attempts (started_at);
    CREATE INDEX changes_of_run ON changes (run)
    """,
    """
    CREATE TABLE states (
        id INTEGER PRIMARY KEY AUTOINCREMENT, run INTEGER, flow TEXT, name TEXT, kind TEXT, task TEXT,
        started_at REAL, ended_at REAL, outcome TEXT, detail TEXT);
    CREATE INDEX states_of_run ON states (run)
    """,
    """
    CREATE INDEX runs_by_status ON runs (status);
    CREATE INDEX deliveries_by_status ON facts (kind, json_extract(value, '$.status'), CAST(key AS INTEGER))
        WHERE kind = 'delivery';
    CREATE INDEX launches_by_end ON facts (kind, json_extract(value, '$.ended'), CAST(key AS INTEGER))
        WHERE kind = 'launch'
    """,
    _make_paths_relative,
    """
    CREATE TABLE change_rows (
        key TEXT PRIMARY KEY, run INTEGER, state TEXT, is_open INTEGER, reconciled INTEGER, format INTEGER, data TEXT);
    CREATE TABLE change_events (key TEXT, version INTEGER, at REAL, data TEXT, PRIMARY KEY (key, version));
    CREATE INDEX change_rows_of_run ON change_rows (run);
    CREATE INDEX change_rows_by_state ON change_rows (state, run);
    CREATE INDEX open_change_rows ON change_rows (is_open, run);
    CREATE INDEX unreconciled_change_rows ON change_rows (reconciled, run);
    DROP INDEX deliveries_by_status;
    DROP INDEX launches_by_end
    """,
)


@contextmanager
def transaction(path: Path, patience: float = 20) -> Iterator[sqlite3.Connection]:
    """Nothing else uses the connection meanwhile, so threads and processes can share the file."""
    try:
        with borrowed_connection(path, patience) as connection:
            if _version(connection) != len(_MIGRATIONS):
                _migrate(connection, path)
            with connection:
                yield connection
    except sqlite3.Error as error:
        raise Failure(f"cannot use the run record {path}: {error}", _hint(path, error)) from None


def require_sound(path: Path) -> None:
    with transaction(path, patience=1) as connection:
        connection.execute("BEGIN IMMEDIATE")
        if (verdict := connection.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(f"it is damaged ({' '.join(verdict.split())})")


def _hint(path: Path, error: sqlite3.Error) -> str:
    cause = getattr(error, "sqlite_errorname", "")
    if cause.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        return "another program has it open for writing; end that, and try again"
    if cause.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_PERM")):
        return "check the free space on the disk, and the file's permissions"
    return f"it is damaged: move {path.parent} and {path.parent.with_name('busdev-store')} away to start afresh"


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _migrate(connection: sqlite3.Connection, path: Path) -> None:
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        if (version := _version(connection)) > len(_MIGRATIONS):
            raise Failure(f"{path} was written by a newer bus-dev (format {version})", "upgrade bus-dev")
        if 0 < version < len(_MIGRATIONS):
            _refuse_under_older_worker(connection)
            _keep_copy(path, version)
        for migration in _MIGRATIONS[version:]:
            if callable(migration):
                migration(connection, path)
            else:
                for statement in migration.split(";"):
                    connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {len(_MIGRATIONS)}")


def _refuse_under_older_worker(connection: sqlite3.Connection) -> None:
    """It could not read the new format, and would lose the work that it has been paid for."""
    from busdev_agentbridge import ProcessRef

    for run, pid, started in connection.execute("SELECT id, pid, pid_started FROM runs WHERE status = 'running'"):
        if pid != os.getpid() and ProcessRef(pid, started).alive():
            message = f"an older bus-dev is still working on run {run}, so the record cannot be upgraded yet"
            raise Failure(message, f"wait for it to end, or stop it with `kill {pid}`")


def _keep_copy(path: Path, version: int) -> None:
    """Through SQLite, since closing a plain handle on the file would drop our lock on it."""
    copy = path.with_name(f"{path.stem}-v{version}{path.suffix}")
    with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(copy)) as target:
        source.backup(target)
