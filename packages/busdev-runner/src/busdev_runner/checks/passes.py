"""What is known of a command on one tree in one environment, so that no check runs twice for the same answer."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from busdev_runner.checks.environment import lasting_variables
from busdev_runner.errors import Failure
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.marks import started_by_bus_dev
from busdev_runner.workspace import Workspace

_KIND = "check-v2"
# These did not say in which environment they were found, so they are only cleared away.
_OLD_KIND = "check-v1"
_KEPT_SECONDS = 24 * 3600
_KEPT_OUTPUT = 2000

Outcome = Literal["passed", "flaky", "failed"]


class Known(NamedTuple):
    outcome: Outcome
    output: str


class Passes:
    """Outcomes in clean checkouts that were set up alike. A pass is kept for a day, and a failure within its run."""

    def __init__(self, workspace: Workspace, set_up: object) -> None:
        self._workspace = workspace
        self._set_up = set_up
        self._ledger = Ledger.of(workspace.repo)
        self._run = workspace.outer.id if workspace.outer else None
        self._seen: dict[str, Known] = {}

    def get(self, tree: str, command: Sequence[str]) -> Known | None:
        key = self._key(tree, command)
        if key not in self._seen and (fact := self._ledger.fact(_KIND, key)) and self._is_fresh(fact["at"]):
            is_ours = self._run is not None and fact["run"] == self._run
            if fact["outcome"] != "failed" or is_ours:
                self._seen[key] = Known(fact["outcome"], fact["output"])
        return self._seen.get(key)

    def put(self, tree: str, command: Sequence[str], known: Known) -> None:
        key, now = self._key(tree, command), self._workspace.now().timestamp()
        self._seen[key] = known
        # An agent chooses the PATH of a bus-dev that it calls, and with it what passes.
        if started_by_bus_dev(self._workspace.env):
            return
        fact = {"outcome": known.outcome, "output": known.output[-_KEPT_OUTPUT:], "run": self._run, "at": now}
        with suppress(Failure, OSError):  # A pass that cannot be kept only costs time.
            self._ledger.remember(_KIND, key, fact)
            # Each write looks at a sixteenth of them.
            for other, old in self._ledger.facts(_KIND, key[0]).items():
                if not self._is_fresh(old["at"]):
                    self._ledger.forget(_KIND, other)
            for other in self._ledger.facts(_OLD_KIND, key[0]):
                self._ledger.forget(_OLD_KIND, other)

    def _is_fresh(self, found_at: float) -> bool:
        return 0 <= self._workspace.now().timestamp() - found_at < _KEPT_SECONDS

    def _key(self, tree: str, command: Sequence[str]) -> str:
        """Only this hash is stored, and no variable's value."""
        variables = lasting_variables(self._workspace, command[0])
        is_online = command[0] in self._workspace.settings.allow_network
        parts = [tree, self._workspace.scope, list(command), variables, is_online, self._set_up]
        return hashlib.sha256(os.fsencode(json.dumps(parts, sort_keys=True))).hexdigest()
