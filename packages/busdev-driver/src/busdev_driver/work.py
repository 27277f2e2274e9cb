"""The work that a directive or a wave comes to."""

from __future__ import annotations

from dataclasses import dataclass, replace

from msgspec import structs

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
    # With a slash command, it names no flow.
    asked: Request
    command: str | None = None
    needs_agent: bool = True

    def request(self, *, worktree: bool) -> Request:
        """A directive is always carried out with --auto."""
        return structs.replace(self.asked, flags=FlowFlags(auto=True, worktree=worktree))

    def on_the_branch_of(self, feature: Entry, branches: Branches) -> Work:
        if not branches.in_use:
            return self
        asked = structs.replace(self.asked, deliver="branch", branch=branches.name_of(feature), title=feature.name)
        return replace(self, asked=asked)


def directive_work(project: tasks.Project, feature: tasks.Entry) -> Work | None:
    """The work of a feature's directive, if it has one."""
    step = tasks.next_step(project, feature)
    title = f"{feature.id}: {step.directive}"
    if step.action == "task":
        return Work(title, (step.target,), Request("task", tasks=(step.target,)))
    if step.action == "review":
        return Work(title, (feature.id,), Request("assess", {"feature": feature.id, "kind": step.target}))
    return move_work(title, [feature.id], step.target) if step.action else None


def move_work(title: str, features: list[str], status: str) -> Work:
    request = Request("move", {"features": ",".join(features), "status": status})
    return Work(title, tuple(features), request, needs_agent=False)
