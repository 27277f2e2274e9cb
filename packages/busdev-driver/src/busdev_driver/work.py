"""The work that a directive or a wave comes to."""

from __future__ import annotations

from dataclasses import dataclass, replace

import busdev_tasks as tasks
from busdev_tasks import Entry
from busdev_workflows import FlowFlags
from busdev_workflows.changes import Request
from busdev_workflows.tasks import Branches


@dataclass(frozen=True)
class Work:
    """A flow with its variables, a task, or a slash command."""

    title: str
    # What a failure counts against.
    subjects: tuple[str, ...]
    flow: str = ""
    values: tuple[tuple[str, str], ...] = ()
    command: str | None = None

    # The tasks that the flow is run for, as a batch.
    tasks: tuple[str, ...] = ()
    needs_agent: bool = True
    # With `deliver: branch`, the feature's branch, and the title of what waits there.
    branch: str | None = None
    branch_title: str = ""

    def request(self, *, worktree: bool) -> Request:
        """A directive is always carried out with --auto."""
        flags = FlowFlags(auto=True, worktree=worktree)
        deliver = "branch" if self.branch else ""
        values = dict(self.values)
        return Request(
            self.flow, values, flags, self.branch_title, self.tasks, deliver=deliver, branch=self.branch or ""
        )

    def on_the_branch_of(self, feature: Entry, branches: Branches) -> Work:
        return replace(self, branch=branches.name_of(feature), branch_title=feature.name) if branches.in_use else self


def directive_work(project: tasks.Project, feature: tasks.Entry) -> Work | None:
    """The work of a feature's directive, if it has one."""
    step = tasks.next_step(project, feature)
    title = f"{feature.id}: {step.directive}"
    if step.action == "task":
        return Work(title, (step.target,), "task", tasks=(step.target,))
    if step.action == "review":
        return Work(title, (feature.id,), "assess", (("feature", feature.id), ("kind", step.target)))
    return move_work(title, [feature.id], step.target) if step.action else None


def move_work(title: str, features: list[str], status: str) -> Work:
    return Work(
        title, tuple(features), "move", (("features", ",".join(features)), ("status", status)), needs_agent=False
    )
