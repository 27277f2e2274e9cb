"""The work that a directive or a wave comes to."""

from __future__ import annotations

from dataclasses import dataclass

import busdev_tasks as tasks


@dataclass(frozen=True)
class Work:
    """A flow with its variables, a task, or a slash command."""

    title: str
    # What a failure counts against.
    subjects: tuple[str, ...]
    flow: str = ""
    values: tuple[tuple[str, str], ...] = ()
    command: str | None = None

    @property
    def needs_agent(self) -> bool:
        return self.flow != "move"


def directive_work(project: tasks.Project, feature: tasks.Entry) -> Work | None:
    """The work of a feature's directive, if it has one."""
    step = tasks.next_step(project, feature)
    title = f"{feature.id}: {step.directive}"
    if step.action == "task":
        return Work(title, (step.target,), "task")
    if step.action == "review":
        return Work(title, (feature.id,), "assess", (("feature", feature.id), ("kind", step.target)))
    return move_work(title, [feature.id], step.target) if step.action else None


def move_work(title: str, features: list[str], status: str) -> Work:
    return Work(title, tuple(features), "move", (("features", ",".join(features)), ("status", status)))
