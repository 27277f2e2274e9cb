"""Whatever stops the driver, in sentences, for `status` and the report."""

from __future__ import annotations

import busdev_tasks as tasks
from busdev_driver.boards import site_of
from busdev_driver.dispatches import Memory
from busdev_driver.notices import NEEDS
from busdev_runner import Failure, Workspace
from busdev_runner.agents import spent_today
from busdev_runner.ledger import Ledger

# These are worked out afresh; the rest is as a tick or a run last found it.
_FROM_THE_BOARD = ("board", "kept")


def obstacles_of(workspace: Workspace, files: tasks.Project | None = None) -> tuple[list[str], list[str]]:
    """What is parked or has a kept worktree, and all else: the budget, cooldowns, checks, errors, skipped features."""
    try:
        return _obstacles(workspace, files)
    except (Failure, tasks.TaskError) as error:  # Such as a `base` that is gone, which must not hide all else.
        return [], [f"the driver cannot go on: {error}"]


def _obstacles(workspace: Workspace, files: tasks.Project | None) -> tuple[list[str], list[str]]:
    ledger, site = Ledger.of(workspace.repo), site_of(workspace, files)
    memory = Memory(workspace, ledger, site.digests())
    fates = memory.fates()
    held = list(dict.fromkeys([*memory.parked(fates).values(), *memory.kept(fates).values()]))
    stops = list(filter(None, [spent_today(workspace)]))
    for executor, end in ledger.cooldowns(workspace.now()).items():
        stops.append(f"{executor} is in a cooldown until {end:%Y-%m-%d %H:%M}")
    for key, reasons in ledger.facts(NEEDS, f"{workspace.scope}:").items():
        stops += reasons if key.removeprefix(f"{workspace.scope}:") not in _FROM_THE_BOARD else []
    skipped = (card for card in site.board(memory.holds()).cards if card.skipped and card.phase != "released")
    return held, [*stops, *(f"{card.slug}: {card.skipped}" for card in skipped if card.skipped not in held)]
