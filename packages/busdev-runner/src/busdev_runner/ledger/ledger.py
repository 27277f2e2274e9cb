"""The record of a repository's runs, shared by its worktrees: one database, and a folder a run."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from busdev_gitops import Places, Repository, SharedStore
from busdev_runner.errors import Failure, UsageError
from busdev_runner.events import Event
from busdev_runner.ledger import event_log
from busdev_runner.ledger.database import require_sound, transaction
from busdev_runner.ledger.records import AttemptRow, ChangeRow, RunRow, Spend, StateEnd, StateRow, StepRow, Total
from busdev_runner.ledger.spare import Spare

# The kind of fact that holds, by run, whether all that could run an agent's code was confined.
CONFINED = "confined"
# The kind of fact that holds when an executor's cooldown ends.
COOLDOWN = "rest"
# The columns that hold a folder. Callers see an absolute path, and the file has the name that `Places` gives it.
_FOLDERS = ("root", "tree")
# SQL, and its values.
_Statement = tuple[Any, ...]


@dataclass(frozen=True)
class Ledger:
    folder: Path

    @classmethod
    def of(cls, repo: Repository) -> Ledger:
        return cls(repo.common_dir / "bus-dev")

    @property
    def store(self) -> SharedStore:
        """The contents of all snapshots. It lies beside the records, so that it outlives their deletion."""
        return SharedStore(self.folder.with_name("busdev-store"))

    @property
    def spare(self) -> Spare:
        return Spare(self._path, self.store.folder / "spare")

    def examine(self) -> None:
        """Raise if the ledger is damaged, locked or cannot be written."""
        if self.exists():
            require_sound(self._path)

    def run_folder(self, run: int) -> Path:
        """Where a run's prompts, streams, snapshots and patches are."""
        return self.folder / "runs" / str(run)

    def name_of(self, folder: str | Path) -> str:
        """What to store for a folder, so that it holds when the repository is moved or copied."""
        return self._places().name_of(folder)

    def insert(self, table: str, **values: object) -> int:
        values = self._with_names(values)
        statement = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        return self._write(statement, *values.values())

    def update(self, table: str, row: int, **values: object) -> None:
        self._write(*self._updating(table, row, values))

    def delete_rows(self, run: int) -> None:
        with transaction(self._path) as connection:
            connection.execute("DELETE FROM runs WHERE id = ?", (run,))
            for table in ("steps", "changes"):
                connection.execute(f"DELETE FROM {table} WHERE run = ?", (run,))
        self.forget(CONFINED, str(run))

    def runs(self, limit: int = -1, **equal: object) -> list[RunRow]:
        """The newest first."""
        equal = self._with_names(equal)
        where = " AND ".join(["1", *(f"{name} = ?" for name in equal)])
        rows = self._read(f"SELECT * FROM runs WHERE {where} ORDER BY id DESC LIMIT ?", *equal.values(), limit)
        return self._run_rows(rows)

    def runs_before(self, run: int | None, limit: int, *, text: str = "", states: Sequence[str] = ()) -> list[RunRow]:
        """A page of runs, the newest first. `text` is sought in the command, the request, the title and the branch."""
        fields = "'$.request.values.goal', '$.request.title', '$.work.title', '$.branch'"
        query = f"""
            SELECT runs.* FROM runs LEFT JOIN change_rows ON key = CAST(id AS TEXT)
            WHERE id < ?1 AND (?2 = '[]' OR COALESCE(state, status) IN (SELECT value FROM json_each(?2)))
                AND (?3 = '' OR instr(casefold(command), casefold(?3)) OR EXISTS (
                    SELECT 1 FROM json_each(json_extract(CAST(data AS TEXT), {fields})) AS words
                    WHERE instr(casefold(words.value), casefold(?3))))
            ORDER BY id DESC LIMIT ?4"""
        return self._run_rows(self._read(query, float("inf") if run is None else run, json.dumps(states), text, limit))

    def run(self, run: int) -> RunRow:
        if not (found := self.runs(id=run)):
            raise UsageError(f"there is no run {run} in this repository", "`bus-dev runs` lists them")
        return found[0]

    def change_state(self, run: int) -> str | None:
        """The name of the stored state of a run's change, if it has one."""
        rows = self._read("SELECT state FROM change_rows WHERE key = ?", str(run))
        return rows[0][0] if rows else None

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        """One transaction, for a table that a higher package reads and writes."""
        self.exists()
        with transaction(self._path) as connection:
            yield connection

    def steps(self, run: int) -> list[StepRow]:
        return [StepRow(*row) for row in self._of_run("steps", run)]

    def states(self, run: int) -> list[StateRow]:
        return [StateRow(*row) for row in self._of_run("states", run)]

    def events(self, run: int) -> Iterator[tuple[float, Event]]:
        """What happened in a run, each with its time, until the run is pruned."""
        return event_log.read_events(self.run_folder(run) / event_log.FILE)

    def attempts(self, run: int) -> list[AttemptRow]:
        return [AttemptRow(*row) for row in self._of_run("attempts", run)]

    def last_finished_attempt(self, executor: str, runtime: str) -> AttemptRow | None:
        """The newest of an executor's attempts whose step has ended well."""
        query = """
            SELECT attempts.* FROM attempts JOIN steps ON steps.id = step
            WHERE executor = ? AND runtime = ? AND cause IS NULL AND outcome = 'ok'
            ORDER BY attempts.id DESC LIMIT 1"""
        rows = self._read(query, executor, runtime)
        return AttemptRow(*rows[0]) if rows else None

    def changes(self, run: int) -> list[ChangeRow]:
        return self._change_rows(self._of_run("changes", run))

    def unclosed(self, tree: Path) -> list[ChangeRow]:
        """The changes that have no second snapshot, of the runs in `tree` that are over."""
        over = "SELECT id FROM runs WHERE tree = ? AND status != 'running'"
        rows = self._read(f"SELECT * FROM changes WHERE files IS NULL AND run IN ({over})", self.name_of(tree))
        return self._change_rows(rows)

    def spend_today(self, now: datetime) -> Spend:
        """What agents have used since local midnight."""
        rows = self._read("SELECT * FROM attempts WHERE started_at >= ?", _midnight(now))
        return Spend.of(AttemptRow(*row) for row in rows)

    def totals(self, bounds: Sequence[float], root: Path | None = None) -> list[list[Total]]:
        """Each executor's use in each span between two neighbours of these times. `root` chooses one module's."""
        spans = list(pairwise(bounds))
        query = f"""
            WITH spans (number, since, until) AS (VALUES {", ".join(["(?, ?, ?)"] * len(spans))})
            SELECT number, executor, COUNT(*), COUNT(*) - COUNT(cost_usd),
                CAST(TOTAL(input_tokens) + TOTAL(output_tokens) AS INTEGER), SUM(cost_usd)
            FROM spans CROSS JOIN attempts ON started_at >= since AND started_at < until
            WHERE {"(SELECT root FROM runs WHERE runs.id = run) = ?" if root else "1"}
            GROUP BY number, executor ORDER BY number, executor"""
        values = [value for number, span in enumerate(spans) for value in (number, *span)]
        rows = self._read(query, *values, *([self.name_of(root)] if root else []))
        return [[Total(*row[1:]) for row in rows if row[0] == number] for number in range(len(spans))]

    def unpriced_today(self, now: datetime) -> float:
        """The likely cost of today's tokens for which none was reported, at their runtime's average price."""
        return self._unpriced("started_at >= ?", _midnight(now))

    def unpriced_in(self, run: int) -> float:
        """The same, for one run."""
        return self._unpriced("run = ?", run)

    def _unpriced(self, condition: str, value: object) -> float:
        tokens = "TOTAL(input_tokens) + TOTAL(output_tokens)"
        prices = f"SELECT runtime, TOTAL(cost_usd) / ({tokens}) AS price FROM attempts WHERE cost_usd IS NOT NULL"
        used = f"SELECT runtime, {tokens} AS used FROM attempts WHERE cost_usd IS NULL AND {condition}"
        query = f"SELECT TOTAL(used * price) FROM ({prices} GROUP BY runtime) NATURAL JOIN ({used} GROUP BY runtime)"
        return float(sum(row[0] for row in self._read(query, value)))

    def facts(self, kind: str, prefix: str = "") -> dict[str, Any]:
        """What outlasts a process, such as cooldowns, checkpoints and failure counts: JSON values by key."""
        query = "SELECT key, value FROM facts WHERE kind = ? AND key >= ? AND key < ?"
        return {key: json.loads(value) for key, value in self._read(query, kind, prefix, prefix + "\U0010ffff")}

    def fact(self, kind: str, key: str) -> Any:
        rows = self._read("SELECT value FROM facts WHERE kind = ? AND key = ?", kind, key)
        return json.loads(rows[0][0]) if rows else None

    def facts_among(self, kind: str, keys: Iterable[object]) -> dict[str, Any]:
        query = "SELECT key, value FROM facts WHERE kind = ? AND key IN (SELECT value FROM json_each(?))"
        return {key: json.loads(value) for key, value in self._read(query, kind, json.dumps(list(map(str, keys))))}

    def written_at(self) -> int:
        """A number that changes when anything is recorded."""
        return self._path.stat().st_mtime_ns if self._path.exists() else 0

    def steps_of_task(self, task: str) -> list[StepRow]:
        return [StepRow(*row) for row in self._read("SELECT * FROM steps WHERE task = ? ORDER BY id", task)]

    def remember(self, kind: str, key: str, value: object, *, ending: StateEnd | None = None) -> None:
        """Store a fact. `ending` goes in the same transaction, so that a kill leaves both or neither."""
        first = [self._updating("states", ending.row, ending.columns)] if ending else []
        self._write_all(*first, ("INSERT OR REPLACE INTO facts VALUES (?, ?, ?)", kind, key, json.dumps(value)))

    def forget(self, kind: str, key: str) -> None:
        self._write("DELETE FROM facts WHERE kind = ? AND key = ?", kind, key)

    @contextmanager
    def revising(self, kind: str) -> Iterator[dict[str, Any]]:
        """Give the facts of a kind, to set and delete in one transaction. Nobody else writes meanwhile."""
        self.exists()  # It brings back a ledger that an agent has deleted.
        with transaction(self._path) as connection:
            connection.execute("BEGIN IMMEDIATE")
            stored = dict(connection.execute("SELECT key, value FROM facts WHERE kind = ?", [kind]).fetchall())
            facts = {key: json.loads(value) for key, value in stored.items()}
            yield facts
            for key in stored.keys() - facts.keys():
                connection.execute("DELETE FROM facts WHERE kind = ? AND key = ?", [kind, key])
            for key, value in facts.items():
                if (text := json.dumps(value)) != stored.get(key):
                    connection.execute("INSERT OR REPLACE INTO facts VALUES (?, ?, ?)", [kind, key, text])

    def cooldowns(self, now: datetime) -> dict[str, datetime]:
        """The executors that are in a cooldown, and until when."""
        ends = {name: datetime.fromtimestamp(end, now.tzinfo) for name, end in self.facts(COOLDOWN).items()}
        return {name: end for name, end in ends.items() if end > now}

    def _places(self) -> Places:
        return Places(self.folder.parent)

    def _with_names(self, values: dict[str, object]) -> dict[str, object]:
        return values | {column: self.name_of(str(values[column])) for column in _FOLDERS if values.get(column)}

    def _path_reader(self) -> Callable[[str], str]:
        places = self._places()
        return cache(lambda name: name and str(places.path_of(name)))

    def _run_rows(self, rows: list[Any]) -> list[RunRow]:
        path_of = self._path_reader()
        runs = (RunRow(*row) for row in rows)
        return [run._replace(root=path_of(run.root), tree=path_of(run.tree)) for run in runs]

    def _change_rows(self, rows: list[Any]) -> list[ChangeRow]:
        path_of = self._path_reader()
        changes = (ChangeRow(*row) for row in rows)
        return [change._replace(tree=path_of(change.tree)) for change in changes]

    def _of_run(self, table: str, run: int) -> list[Any]:
        return self._read(f"SELECT * FROM {table} WHERE run = ? ORDER BY id", run)

    def _read(self, query: str, *values: object) -> list[Any]:
        if not self.exists():
            return []
        with transaction(self._path) as connection:
            return connection.execute(query, _storable(values)).fetchall()

    def _updating(self, table: str, row: int, values: dict[str, object]) -> _Statement:
        values = self._with_names(values)
        columns = ", ".join(f"{name} = ?" for name in values)
        return (f"UPDATE {table} SET {columns} WHERE id = ?", *values.values(), row)

    def _write(self, statement: str, *values: object) -> int:
        return self._write_all((statement, *values))

    def _write_all(self, *statements: _Statement) -> int:
        if not self.exists() and self.store.folder.exists():
            # A person has deleted the records, and what only they needed goes too.
            self.spare.clear()
            self.store.sweep(self.folder.glob("runs/*/snapshots"))
        try:
            return self._execute(statements)
        except Failure:
            if self._path.exists() or not self.spare.revive_ledger():
                raise
            return self._execute(statements)  # An agent deleted it under our hands.

    def _execute(self, statements: Sequence[_Statement]) -> int:
        with transaction(self._path) as connection:
            cursors = [connection.execute(each[0], _storable(each[1:])) for each in statements]
            return cursors[-1].lastrowid or 0

    def exists(self) -> bool:
        """A ledger that an agent has deleted is put back first."""
        return self._path.exists() or self.spare.revive_ledger()

    @property
    def _path(self) -> Path:
        return self.folder / "ledger.sqlite"


def _midnight(now: datetime) -> float:
    return now.replace(hour=0, minute=0, second=0, microsecond=0).timestamp()


def _storable(values: tuple[object, ...]) -> list[object]:
    # SQLite refuses the surrogates that stand for a name's stray bytes.
    return [str(v).encode(errors="replace").decode() if isinstance(v, str | Path) else v for v in values]
