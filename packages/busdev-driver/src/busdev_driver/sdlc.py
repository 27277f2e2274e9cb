"""A project that sdlc manages: its files are only read, and Claude gets its slash commands."""

from __future__ import annotations

import hashlib
import re
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import cached_property

import busdev_tasks as tasks
from busdev_driver.idleness import why_idle
from busdev_driver.work import Work
from busdev_runner import Tail, Workspace
from busdev_runner.checks import check_timeout
from busdev_workflows.changes import Request


class Sdlc:
    runtime: str | None = "claude"

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.lock_path = workspace.root / ".sdlc" / ".dev-driver.lock"

    def digests(self) -> dict[str, str]:
        """By `features/SLUG` or `milestones/SLUG`. A milestone has moved on when another wave is next."""
        states: dict[str, object] = {f"features/{card.slug}": card.phase for card in self._board.cards}
        states |= {f"milestones/{slug}": features for slug, features in self._board.waves.items()}
        return {name: self._digest(name, state) for name, state in states.items()}

    def board(self, holds: dict[str, str]) -> tasks.Board:
        cards = [
            replace(card, skipped=why, tell="now") if (why := holds.get(f"features/{card.slug}")) else card
            for card in self._board.cards
        ]
        parked = {slug: why for slug in self._board.waves if (why := holds.get(f"milestones/{slug}"))}
        cards += [tasks.Card(slug, slug, "ready", skipped=why, tell="now") for slug, why in parked.items()]
        return tasks.Board(cards, {slug: ids for slug, ids in self._board.waves.items() if slug not in parked})

    def priority(self, card: tasks.Card) -> str:
        return ""

    def why_idle(self, board: tasks.Board) -> list[str]:
        return why_idle(board)

    def failed_checks(self) -> list[str]:
        if not (checks := tasks.read_sdlc_checks(self._workspace.root)):
            self._workspace.warn("no checks are set up", "list them in .sdlc/tools/quality-check/config.yaml")
        return [name for name, line in checks if not self._passes(name, line)]

    def _passes(self, name: str, line: str) -> bool:
        from busdev_agentbridge import supervise
        from busdev_runner import sandbox_for

        workspace, output = self._workspace, Tail()

        def keep(data: bytes) -> None:
            output.add(data.decode(errors="replace"))

        # An agent can have written both the line and the code that it runs.
        sandbox, command = sandbox_for(workspace, name), (["/bin/sh", "-c", line], workspace.env)
        with sandbox.launch(*command) if sandbox else nullcontext(command) as (argv, env):
            result = supervise(
                argv,
                cwd=workspace.root,
                env=env,
                stdout=keep,
                stderr=keep,
                timeout=check_timeout(workspace),
                cancelled=workspace.cancel,
                end_leftovers=True,
            )
        workspace.cancel.check()
        if result.code or result.timed_out:
            problem = "timed out" if result.timed_out else f"exit {result.code}"
            workspace.note(f"the check {name} failed ({problem}):\n{output.text.rstrip()}")
            if sandbox:
                sandbox.report_refusals(output.text)
        return not (result.code or result.timed_out)

    def work(self, decision: tasks.Decision, board: tasks.Board) -> Work:
        if card := decision.card:
            return Work(str(card.directive), (f"features/{card.slug}",), Request(""), card.directive)
        command = f"/sdlc-run-wave {decision.milestone}"
        return Work(command, (f"milestones/{decision.milestone}",), Request(""), command)

    @cached_property
    def _board(self) -> tasks.Board:
        return tasks.read_sdlc_board(self._workspace.root)

    def _digest(self, name: str, state: object) -> str:
        digest = hashlib.sha256(repr(state).encode())
        with suppress(OSError):
            manifest = (self._workspace.root / ".sdlc" / name / "manifest.yaml").read_bytes()
            digest.update(re.sub(rb"(?m)^[ \t]*updated_at:.*", b"", manifest))  # A new date alone is no progress.
        return digest.hexdigest()
