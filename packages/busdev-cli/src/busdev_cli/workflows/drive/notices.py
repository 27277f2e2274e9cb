"""Runs the `notify` script action, once each time that a person is needed."""

from __future__ import annotations

from collections.abc import Iterable

import busdev_tasks as tasks
from busdev_cli.invocation import Invocation
from busdev_cli.module import Module
from busdev_cli.services.checks import run_check
from busdev_cli.settings.project import Project
from busdev_cli.state.ledger import Ledger

# A person set these holds, or is at work on the feature, and knows.
_KNOWN = ("held by", "blocked")
_AT_WORK = "is not committed"


def board_needs(board: tasks.Board) -> list[str]:
    held = [(card.slug, card.skipped) for card in board.cards if card.skipped]
    return [f"{slug}: {why}" for slug, why in held if not why.startswith(_KNOWN) and not why.endswith(_AT_WORK)]


def notify(inv: Invocation, module: Module, project: Project, topic: str, reasons: Iterable[str]) -> None:
    """`reasons` are all that hold now on this topic. One is told again only after it has gone away."""
    ledger, key = Ledger.of(module.repo), f"{module.scope}:{topic}"
    before, told = ledger.fact("notified", key) or [], []
    for reason in reasons:
        if reason not in before:
            inv.warn(f"a person is needed: {reason}")
            if project.notify is None:
                continue
            result = run_check(inv.with_env(BUS_DEV_REASON=reason.replace("\0", "")), module, project.notify)
            if result.problem:
                inv.warn(f"notify: {project.notify} failed ({result.problem})", "the next tick tries again")
                continue
        told.append(reason)
    if told != before:
        ledger.remember("notified", key, told)
