"""Changes in the ledger: a row for each, and a line of history for each event."""

from __future__ import annotations

import json
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import msgspec

from busdev_runner import Failure
from busdev_runner.ledger import Ledger
from busdev_workflows.changes import events
from busdev_workflows.changes.model import Change, Failed, Landed, Rejected, Worker
from busdev_workflows.changes.transitions import MovedOn, transition

_FORMAT = 1
_TOP = "key NOT LIKE '%/%'"


def this_process(answer: str = "", *, for_driver: bool = False, hands_over: bool = False) -> Worker:
    from busdev_agentbridge import ProcessRef

    me = ProcessRef.of(os.getpid())
    return Worker(me.pid, me.started, answer, for_driver, hands_over)


def add(ledger: Ledger, change: Change) -> Change:
    with _writing(ledger) as connection:
        write_row(connection, change, reconciled=False)
    return change


def apply(ledger: Ledger, key: str, event: events.Event, *, version: int | None = None) -> Change:
    """Store an event and its result, in one transaction. With a `version`, only if the change still has that."""
    with _writing(ledger) as connection:
        return _apply(connection, key, event, version)


def apply_all(ledger: Ledger, happenings: Iterable[tuple[str, events.Event]]) -> list[Change]:
    """The same for several changes: all or none."""
    with _writing(ledger) as connection:
        return [_apply(connection, key, event, None) for key, event in happenings]


def _apply(connection: sqlite3.Connection, key: str, event: events.Event, version: int | None) -> Change:
    row = connection.execute("SELECT format, data, reconciled FROM change_rows WHERE key = ?", (key,)).fetchone()
    if row is None:
        raise Failure(f"the record of run {key.partition('/')[0]} is gone", "start a new run")
    stored = _decoded(row)
    # A dead process is noticed before anything else happens.
    before = _noticing_death(stored)
    if version is not None and version != before.version:
        raise MovedOn(
            f"run {before.id} has moved on since you looked, so nothing was changed", "look again, and answer"
        )
    history = [] if before is stored else [(before.version, events.Interrupted("killed"))]
    after = transition(before, event)
    write_row(connection, after, reconciled=bool(row["reconciled"]) and _in_git(after) == _in_git(stored))
    for number, happened in [*history, (after.version, event)]:
        line = (key, number, time.time(), _encoded(happened))
        connection.execute("INSERT OR REPLACE INTO change_events VALUES (?, ?, ?, ?)", line)
    return after


def _in_git(change: Change) -> tuple[object, ...]:
    """All that decides which branches and worktrees a change should have."""
    ending = change.state if change.has_ended else None
    return ending, change.worktree and change.worktree.start, change.work and change.work.tip


def write_row(connection: sqlite3.Connection, change: Change, *, reconciled: bool) -> None:
    is_open = not change.has_ended or change.assignment is not None
    if isinstance(change.state, Failed | Rejected) and change.assignment is None:
        # With nothing of its own in Git, it is history. Only the newest of those are looked at.
        is_open = change.worktree is not None or change.has_waiting_branch
    row = (change.key, change.id, change.state_name, is_open, reconciled, _FORMAT, _encoded(change))
    connection.execute("INSERT OR REPLACE INTO change_rows VALUES (?, ?, ?, ?, ?, ?, ?)", row)


def mark_reconciled(ledger: Ledger, change: Change) -> None:
    with _writing(ledger) as connection:
        row = connection.execute("SELECT format, data FROM change_rows WHERE key = ?", (change.key,)).fetchone()
        if row and _in_git(_decoded(row)) == _in_git(change):
            connection.execute("UPDATE change_rows SET reconciled = 1 WHERE key = ?", (change.key,))


def forget(ledger: Ledger, key: str) -> None:
    """Forget a part of a run, with its flows and all inside it, so that it starts afresh."""
    with _writing(ledger) as connection:
        for table, kind in (("change_rows", "1"), ("change_events", "1"), ("facts", "kind = 'checkpoint'")):
            inside = "(key = ?1 OR substr(key, 1, length(?1) + 1) = ?1 || '/')"
            connection.execute(f"DELETE FROM {table} WHERE {kind} AND {inside}", (key,))


def find(ledger: Ledger, key: str | int) -> Change | None:
    return next(iter(_select(ledger, "key = ?", str(key))), None)


def get(ledger: Ledger, key: str | int) -> Change:
    if (change := find(ledger, key)) is None:
        raise Failure(f"the record of run {str(key).partition('/')[0]} is gone", "start a new run")
    return change


def of_run(ledger: Ledger, run: int) -> list[Change]:
    """A run's change, and then those inside it."""
    return sorted(_select(ledger, "run = ?", run), key=lambda change: change.key)


def in_module(ledger: Ledger, module: str, *, after: int = 0, limit: int = -1) -> list[Change]:
    """The newest first. It leaves out the parts of a run."""
    same_module = "json_extract(CAST(data AS TEXT), '$.module') = ?"
    return _select(ledger, f"run > ? AND {_TOP} AND {same_module}", after, module, limit=limit)


def latest(ledger: Ledger, module: str) -> Change | None:
    """A revert is told in the history of the change that it takes back, so it does not count."""
    same_module = "json_extract(CAST(data AS TEXT), '$.module') = ?"
    no_revert = "json_extract(CAST(data AS TEXT), '$.request.reverts') IS NULL"
    return next(iter(_select(ledger, f"{_TOP} AND {same_module} AND {no_revert}", module, limit=1)), None)


def open_changes(ledger: Ledger, run: int | None = None) -> list[Change]:
    """Those that have not ended, or that have kept a worktree. The newest come first."""
    return _select(ledger, "is_open = 1") if run is None else _select(ledger, "is_open = 1 AND run = ?", run)


def last_landed(ledger: Ledger, limit: int) -> list[Change]:
    """In the order of landing, the last first. It leaves out reverts, and what was committed in place."""
    # A row gets a new rowid each time that it is written, and is rarely written once it has landed.
    recent = f"SELECT rowid FROM change_rows WHERE +state = 'landed' AND {_TOP} ORDER BY rowid DESC LIMIT ?"
    changes = _select(ledger, f"rowid IN ({recent})", 4 * limit)
    landings = [(one.state.at, one) for one in changes if isinstance(one.state, Landed) and not one.request.reverts]
    return [one for _, one in sorted(landings, key=lambda pair: -pair[0]) if one.work][:limit]


def in_state(ledger: Ledger, state: str, limit: int = -1) -> list[Change]:
    """The newest first. It leaves out the parts of a run."""
    return _select(ledger, f"state = ? AND {_TOP}", state, limit=limit)


def unreconciled(ledger: Ledger) -> list[Change]:
    return _select(ledger, "reconciled = 0")


def is_reconciled(ledger: Ledger, key: str) -> bool:
    return bool(_select(ledger, "key = ? AND reconciled = 1", key))


def history(ledger: Ledger, key: str) -> list[dict[str, object]]:
    """Each event as it is stored, with its time as `at`."""
    with _connected(ledger) as connection:
        rows = connection.execute("SELECT at, data FROM change_events WHERE key = ? ORDER BY version", (key,))
        return [{"at": at, **json.loads(data)} for at, data in rows]


def events_of(ledger: Ledger, key: str) -> list[tuple[float, events.Event]]:
    """The same with their types. It skips those of a newer release."""
    kinds = {kind.__name__: kind for kind in events.Event.__subclasses__()}
    return [
        (msgspec.convert(line["at"], float), msgspec.convert(line, kind))
        for line in history(ledger, key)
        if (kind := kinds.get(str(line["event"])))
    ]


def landing_of(ledger: Ledger, key: str) -> Landed | None:
    """How a change landed, even if it was reverted since."""
    return next((event.landed for _, event in events_of(ledger, key) if isinstance(event, events.WorkLanded)), None)


def _select(ledger: Ledger, condition: str, *values: object, limit: int = -1) -> list[Change]:
    if not ledger.exists():
        return []
    with _connected(ledger) as connection:
        query = f"SELECT format, data FROM change_rows WHERE {condition} ORDER BY run DESC LIMIT ?"
        rows = connection.execute(query, (*values, limit)).fetchall()
    return [_noticing_death(_decoded(row)) for row in rows]


def _noticing_death(change: Change) -> Change:
    """A reader sees a dead process's change as the next writer will store it."""
    if change.worker is None:
        return change
    from busdev_agentbridge import ProcessRef
    from busdev_sandbox import is_inside

    # From inside a sandbox no other process can be seen.
    if is_inside() or ProcessRef(change.worker.pid, change.worker.started).alive():
        return change
    return transition(change, events.Interrupted("killed"))


def _encoded(record: object) -> str:
    # Unlike msgspec, json can write the stray bytes of a file's name.
    return json.dumps(msgspec.to_builtins(record))


def _decoded(row: sqlite3.Row) -> Change:
    if row["format"] != _FORMAT:
        raise Failure("a change was stored by a newer bus-dev", "upgrade bus-dev")
    return msgspec.convert(json.loads(row["data"]), Change)


@contextmanager
def _writing(ledger: Ledger) -> Iterator[sqlite3.Connection]:
    with _connected(ledger) as connection:
        connection.execute("BEGIN IMMEDIATE")
        yield connection


@contextmanager
def _connected(ledger: Ledger) -> Iterator[sqlite3.Connection]:
    with ledger.connection() as connection:
        if connection.execute("SELECT 1 FROM facts WHERE kind IN ('launch', 'dispatch') LIMIT 1").fetchone():
            from busdev_workflows.changes.migrate import migrate

            with connection:
                connection.execute("BEGIN IMMEDIATE")
                for change in migrate(ledger, connection):
                    write_row(connection, change, reconciled=not change.unfinished_answer)
        yield connection
