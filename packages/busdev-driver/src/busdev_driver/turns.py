"""Whose turn it is in a night: features go by priority, then by how long they have waited."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import busdev_tasks as tasks
from busdev_runner import Workspace
from busdev_runner.ledger import Ledger

_KIND = "turn"
_RANKS = {"P0": 0, "P1": 1, "P3": 3}


def rank(priority: str) -> int:
    """A feature with no priority ranks as P2."""
    return _RANKS.get(priority, 2)


def note_turn(workspace: Workspace, ledger: Ledger, card: tasks.Card, run: int) -> None:
    ledger.remember(_KIND, f"{workspace.scope}:{card.id}", run)


def with_next_in_turn(
    workspace: Workspace, ledger: Ledger, board: tasks.Board, priority: Callable[[tasks.Card], str]
) -> tasks.Board:
    """The board on which only the feature whose turn it is has a directive."""
    last_runs = ledger.facts(_KIND)

    def place(card: tasks.Card) -> tuple[int, int, str]:
        return rank(priority(card)), last_runs.get(f"{workspace.scope}:{card.id}", 0), card.slug

    first = min((card for card in board.cards if card.directive and not card.skipped), key=place, default=None)
    return replace(board, cards=[card if card is first else replace(card, directive=None) for card in board.cards])
