"""Runs the `notify` script action, once each time that a person is needed."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field

import busdev_tasks as tasks
from busdev_driver.dispatches import Memory
from busdev_runner import Cancelled, Failure, Workspace, exit_code
from busdev_runner.ledger import Ledger
from busdev_runner.settings import read_settings

# The kind of fact that holds what a person is needed for on each topic, whether or not they were told.
NEEDS = "needs"
_TIMEOUT_SECONDS = 300
_REASON_LIMIT, _REPORT_LIMIT = 4000, 30_000


@dataclass(frozen=True)
class Notices:
    workspace: Workspace
    ledger: Ledger
    muted: bool = False
    # The reasons that this process has printed already.
    warned: set[str] = field(default_factory=set)

    def tell(self, topic: str, reasons: Collection[str], not_yet: Collection[str] = ()) -> None:
        """The two lists have all that holds on this topic. A reason is told again only after it has gone away."""
        if self.muted:
            return
        key, script = f"{self.workspace.scope}:{topic}", self._script()
        if (self.ledger.fact(NEEDS, key) or []) != list(reasons):
            self.ledger.remember(NEEDS, key, list(reasons))
        before = self.ledger.fact("notified", key) or []
        told = [reason for reason in before if reason in reasons or reason in not_yet]
        try:
            for reason in (reason for reason in reasons if reason not in told):
                if reason not in self.warned:
                    self.warned.add(reason)
                    self.workspace.warn(f"a person is needed: {reason}")
                if script and self._deliver(script, reason[:_REASON_LIMIT], "a later tick tries again"):
                    told.append(reason)
        finally:
            if told != before:
                self.ledger.remember("notified", key, told)

    def tell_of_board(self, board: tasks.Board, memory: Memory, *, idle: bool) -> None:
        """Tell of the features that are skipped. Some can wait until there is nothing else to do."""
        due = ("now", "idle") if idle else ("now",)
        reasons = {f"{card.slug}: {card.skipped}": card.tell for card in board.cards if card.skipped}
        self.tell("board", [reason for reason, when in reasons.items() if when in due], reasons)
        # The board has no card for a task that was closed while its run was in flight.
        kept = memory.kept(memory.fates())
        self.tell("kept", [why for subject, why in kept.items() if subject not in memory.digests])

    def send_report(self, text: str) -> None:
        self.workspace.note(text)
        if script := self._script():
            self._deliver(script, text[:_REPORT_LIMIT], "`bus-dev report` shows the same")

    def _script(self) -> str | None:
        """Its name is remembered, so that a mistake in the settings can be told too."""
        name: str | None = self.ledger.fact("notify", self.workspace.scope)
        with suppress(Failure, OSError):
            if (current := read_settings(self.workspace.root, self.workspace.repository).notify) != name:
                self.ledger.remember("notify", self.workspace.scope, name := current)
        return name

    def _deliver(self, script: str, reason: str, hint: str) -> bool:
        from busdev_runner import in_users_checkout, run_script

        workspace = self.workspace.with_host(self.workspace.host.with_results_as_progress().without_input())
        workspace = in_users_checkout(workspace).with_env(BUS_DEV_REASON=reason.replace("\0", ""))
        try:
            # What it leaves running stays: `mail` returns before its message has gone.
            result = run_script(workspace, script, timeout=_TIMEOUT_SECONDS)
            problem = "timed out" if result.timed_out else f"exit {result.code}" if result.code else None
        except Exception as error:
            if isinstance(error, Cancelled) or exit_code(error) is None:
                raise
            problem = str(error)
        if problem:
            workspace.warn(f"notify: {script} failed ({problem})", hint)
        return not problem
