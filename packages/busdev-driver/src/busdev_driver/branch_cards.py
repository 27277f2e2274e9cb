"""The board under `deliver: branch`, where a feature that has begun is judged by its own branch."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import busdev_tasks as tasks
from busdev_runner import Workspace
from busdev_runner.ledger import Ledger
from busdev_workflows.changes import Rejected, Work, store
from busdev_workflows.tasks import Branches


def with_branches(
    workspace: Workspace, board: tasks.Board, branches: Branches, holds: Mapping[str, str]
) -> tasks.Board:
    """Other features still see `base`, so one that depends on a feature waits until that has landed."""
    ledger = Ledger.of(workspace.repo)
    ended = sorted([*store.in_state(ledger, "rejected"), *store.in_state(ledger, "reverted")], key=lambda one: one.id)
    last_rejected = {one.branch: one.work for one in ended if one.work and one.state != Rejected("abandoned")}
    features = {feature.id: feature for feature in branches.base.entries("feature") if feature.is_open}

    def judged(card: tasks.Card) -> tasks.Card:
        if (feature := features.get(card.id)) is None:
            return card
        name = branches.name_of(feature)
        if branches.tip_of(feature):
            own = tasks.read_board(branches.view_of(feature), holds=holds).cards
            card = next((one for one in own if one.id == card.id), card)
        elif not card.skipped and _is_rejected(branches, feature, last_rejected.get(name)):
            return replace(card, skipped=f"{name} was rejected; change the feature's files to try again", tell="never")
        if card.skipped in holds.values():
            return card
        if card.phase == "released":
            return replace(card, skipped=f"it is done, and waits on the branch {name}", tell="never")
        if reason := branches.obstacle(feature):
            return replace(card, skipped=reason, tell="now")
        return card

    cards = [judged(card) for card in board.cards]
    ready = {card.id for card in cards if card.phase == "ready" and not card.skipped}
    return tasks.Board(cards, {name: [one for one in wave if one in ready] for name, wave in board.waves.items()})


def _is_rejected(branches: Branches, feature: tasks.Entry, rejected: Work | None) -> bool:
    """The same files would only give the same work again."""
    return rejected is not None and branches.is_unchanged_since(feature, rejected.origin)
