"""The rows of the ledger. Times are seconds since the epoch; None is unknown, never zero."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import NamedTuple


class RunRow(NamedTuple):
    id: int
    command: str
    module: str
    root: str
    # The working tree that it locked.
    tree: str
    started_at: float
    ended_at: float | None
    # running, paused, ok, failed, cancelled or killed
    status: str
    exit_code: int | None
    pid: int
    pid_started: float
    # What its streams and snapshots take on disk; None once they are pruned.
    bytes: int | None

    @property
    def state(self) -> str:
        """Its status, also where it was killed and no later run has noticed."""
        from busdev_agentbridge import ProcessRef
        from busdev_sandbox import is_inside

        # From inside a sandbox no other process can be seen.
        dead = self.status == "running" and not is_inside() and not ProcessRef(self.pid, self.pid_started).alive()
        return "killed" if dead else self.status


class StepRow(NamedTuple):
    id: int
    run: int
    name: str
    started_at: float
    ended_at: float | None
    # ok, failed, paused, cancelled or killed; None while it runs
    outcome: str | None
    detail: str | None
    # Its agent or script.
    pid: int | None
    pid_started: float | None
    # The task that a flow ran it for.
    task: str | None


class StateRow(NamedTuple):
    """One visit to a state of a flow."""

    id: int
    run: int
    flow: str
    name: str
    # agent, run or gate
    kind: str
    task: str | None
    started_at: float
    ended_at: float | None
    # A step's status, or skipped, or passed for a gate that a flag went round; None while it runs
    outcome: str | None
    detail: str | None


class AttemptRow(NamedTuple):
    """One agent process: a step that escalates has several."""

    id: int
    run: int
    step: int
    executor: str
    runtime: str
    model: str
    started_at: float
    cause: str | None
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None


class ChangeRow(NamedTuple):
    """What a step did to one working tree, between two snapshots."""

    id: int
    run: int
    step: int
    tree: str
    scope: str
    # A JSON list; None until the second snapshot is saved.
    files: str | None

    @property
    def paths(self) -> list[str]:
        return list(json.loads(self.files or "[]"))


class Total(NamedTuple):
    """What one executor used in a span of time. `unpriced` counts its calls that reported no cost."""

    executor: str
    calls: int
    unpriced: int
    tokens: int
    usd: float | None


class Spend(NamedTuple):
    tokens: int | None
    usd: float | None
    # The runtimes that ran and reported no cost.
    uncounted: tuple[str, ...]

    @classmethod
    def of(cls, attempts: Iterable[AttemptRow]) -> Spend:
        rows = list(attempts)
        tokens = [count for row in rows for count in (row.input_tokens, row.output_tokens) if count is not None]
        costs = [row.cost_usd for row in rows if row.cost_usd is not None]
        uncounted = sorted({row.runtime for row in rows if row.cost_usd is None})
        return cls(sum(tokens) if tokens else None, sum(costs) if costs else None, tuple(uncounted))

    def __str__(self) -> str:
        parts = ["tokens unknown" if self.tokens is None else f"{self.tokens:,} tokens"]
        if self.usd is not None:
            parts.append(f"${self.usd:.4f}" if 0 < self.usd < 0.01 else f"${self.usd:.2f}")
        if self.uncounted:
            parts.append(f"cost uncounted for {', '.join(self.uncounted)}")
        return ", ".join(parts)


class StateEnd(NamedTuple):
    """How a flow's state ended: its row, and the columns to set."""

    row: int
    columns: dict[str, object]
