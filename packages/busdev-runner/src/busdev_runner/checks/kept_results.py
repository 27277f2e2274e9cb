"""What is known of a command on one tree in one environment, so that no check runs twice for the same answer."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from busdev_runner.checks.environment import lasting_variables
from busdev_runner.checks.result import CheckResult
from busdev_runner.errors import Cause
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.marks import started_by_bus_dev
from busdev_runner.workspace import Workspace
from busdev_toolchains.reports import Report

_FOLDER = "checks-v1"
_KEPT_SECONDS = 24 * 3600
# The kind of fact that holds, by module, when each test was last seen to be flaky.
_FLAKY = "flaky-tests"
_FLAKY_SECONDS = 30 * 24 * 3600


class _Stored(msgspec.Struct):
    at: float
    by: str
    command: str
    exit_code: int | None
    problem: str | None
    output: str
    causes: tuple[Cause, ...]
    tests: Report | None
    whole_output: str | None
    is_flaky: bool


class Kept(NamedTuple):
    result: CheckResult
    # The present command found it. A failure that another found may be owed to a service that was down then.
    is_own: bool


class KeptResults:
    """Results in clean checkouts that were set up alike. Each is a file, as a report can be large, and lasts a day."""

    def __init__(self, workspace: Workspace, set_up: object) -> None:
        self._workspace = workspace
        self._set_up = set_up
        self._ledger = Ledger.of(workspace.repo)
        self._finder = str(workspace.outer.scratch) if workspace.outer else os.urandom(8).hex()
        self._seen: dict[Path, Kept] = {}

    def get(self, tree: str, command: Sequence[str], variant: object = None) -> Kept | None:
        """`variant` tells a repeat, or a run of some tests, from the whole check."""
        path = self._path(tree, command, variant)
        if path not in self._seen:
            with suppress(OSError, ValueError, msgspec.DecodeError):
                stored = msgspec.structs.asdict(msgspec.convert(json.loads(path.read_bytes()), _Stored))
                if 0 <= self._now() - stored.pop("at") < _KEPT_SECONDS:
                    is_own = stored.pop("by") == self._finder
                    self._seen[path] = Kept(CheckResult(**stored), is_own)
        return self._seen.get(path)

    def put(self, tree: str, command: Sequence[str], result: CheckResult, variant: object = None) -> None:
        path = self._path(tree, command, variant)
        self._seen[path] = Kept(result, is_own=True)
        # An agent chooses the PATH of a bus-dev that it calls, and with it what passes.
        if started_by_bus_dev(self._workspace.env):
            return
        fields = {name: getattr(result, name) for name in _Stored.__struct_fields__[2:]}
        stored = _Stored(self._now(), self._finder, **fields)
        with suppress(OSError):  # A result that cannot be kept only costs time.
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_name(f"{path.name}.{os.urandom(4).hex()}")
            draft.write_text(json.dumps(msgspec.to_builtins(stored)))
            draft.replace(path)
            # Each write looks at a sixteenth of them.
            for other in path.parent.glob(f"{path.name[0]}*"):
                if other.stat().st_mtime < path.stat().st_mtime - _KEPT_SECONDS:
                    other.unlink()

    def flaky_tests(self) -> dict[str, float]:
        seen = self._ledger.fact(_FLAKY, self._workspace.scope) or {}
        return {test: at for test, at in seen.items() if self._now() - at < _FLAKY_SECONDS}

    def remember_flaky(self, tests: Sequence[str]) -> None:
        if not started_by_bus_dev(self._workspace.env):
            self._ledger.remember(_FLAKY, self._workspace.scope, self.flaky_tests() | dict.fromkeys(tests, self._now()))

    def _now(self) -> float:
        return self._workspace.now().timestamp()

    def _path(self, tree: str, command: Sequence[str], variant: object) -> Path:
        """Only a hash is stored, and no variable's value."""
        variables = lasting_variables(self._workspace, command[0])
        is_online = command[0] in self._workspace.settings.allow_network
        # Its own script alone, so that the result lasts when a change touches one more package.
        guessed = self._workspace.guessed.get(command[0])
        parts = [tree, self._workspace.scope, list(command), guessed, variables, is_online, self._set_up, variant]
        return self._ledger.folder / _FOLDER / hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
