"""A run's stamp, with which an answer is held to what the person saw."""

from __future__ import annotations

import hashlib

from busdev_runner.errors import Failure
from busdev_runner.workspace import Workspace
from busdev_workflows.standing import Standing


class MovedOn(Failure):
    """The answer was for a question that the run no longer asks."""


def stamp_of(workspace: Workspace, standing: Standing) -> str:
    """It changes whenever the run goes on, ends or is answered, and when its delivered branch moves."""
    run, delivery = standing.run, standing.delivery
    tip = delivery and standing.kind == "delivered" and workspace.repo.commit_id(f"refs/heads/{delivery.branch}")
    marks = (run.id, standing.kind, run.pid, run.pid_started, run.ended_at, tip)
    return hashlib.sha256(repr(marks).encode()).hexdigest()[:12]


def require_stamp(workspace: Workspace, standing: Standing, stamp: str | None) -> None:
    """With no stamp, the answer is for the run as it stands."""
    if stamp is not None and stamp != stamp_of(workspace, standing):
        raise MovedOn(
            f"run {standing.run.id} has moved on since you looked, so nothing was changed",
            "look at how it stands now, and answer again",
        )
