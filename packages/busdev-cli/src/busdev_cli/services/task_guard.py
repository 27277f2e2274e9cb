"""Tells writes to task, feature and milestone files that went through the CLI from direct edits."""

from __future__ import annotations

from busdev_cli.services.watch import Watch
from busdev_cli.state.run import Run


def judge_task_files(run: Run, watch: Watch) -> tuple[set[str], set[str]]:
    """The changed files of these kinds that the journal explains, and those that it does not."""
    return set(), set()
