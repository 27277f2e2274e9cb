"""Why a tick has found no work."""

from __future__ import annotations

import busdev_tasks as tasks
from busdev_runner import listed, plural

_MOST_FEATURES = 10


def why_idle(board: tasks.Board, project: tasks.Project | None = None) -> list[str]:
    """A sentence for each feature that is not finished. `project` is None where the files are not our own."""
    cards = sorted((card for card in board.cards if card.phase not in ("released", "cancelled")), key=_slug)
    reasons = [f"{card.slug}: {card.skipped or _standing(card, project)}" for card in cards[:_MOST_FEATURES]]
    if cards[_MOST_FEATURES:]:
        reasons.append(f"and {plural(len(cards) - _MOST_FEATURES, 'more feature')}")
    if not cards:
        reasons.append("every feature is finished" if board.cards else "there is no feature to advance")
    if project and (loose := [task.id for task in project.select_tasks(ready=True) if not task.parent]):
        reasons.append(
            f"the driver builds only the tasks of features, and these ready ones have none: {listed(loose, 5)}; "
            f"`bus-dev task run {loose[0]}` builds one"
        )
    return reasons


def _slug(card: tasks.Card) -> str:
    return card.slug


def _standing(card: tasks.Card, project: tasks.Project | None) -> str:
    if project is None:
        return f"its phase, {card.phase}, has no step for the driver"
    if card.phase == "ready":
        return f"it is ready, but no milestone starts it; `bus-dev feature update {card.id} active` does"
    features = (file for file in project.matches("feature", card.id) if isinstance(file, tasks.Entry))
    reasons = (tasks.next_step(project, feature).reason for feature in features)
    return next(filter(None, reasons), f"its phase is {card.phase}")
