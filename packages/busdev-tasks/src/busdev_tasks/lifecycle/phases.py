"""A feature's phase and what to do next, derived from the files and never stored."""

from dataclasses import dataclass

from busdev_tasks.files.entry import Entry
from busdev_tasks.files.project import Project
from busdev_tasks.files.rules import MAX_FAILED_REVIEWS, PASSED


@dataclass(frozen=True)
class Step:
    """Where a feature stands, and its directive.

    `action` is `task` (run the task `target`), `review` (do the review, audit or qa `target`), `move` (to the status
    `target`), or None, and then `reason` says why there is none.
    """

    phase: str
    action: str | None = None
    target: str = ""
    reason: str = ""

    @property
    def directive(self) -> str | None:
        """The directive in words."""
        words = {"task": "run task", "review": "do the", "move": "move to"}
        return f"{words[self.action]} {self.target}" if self.action else None


def next_step(project: Project, feature: Entry) -> Step:
    """The phase and directive of a feature."""
    if feature.status == "backlog":
        return _planning(project, feature)
    if feature.status == "active":
        return _implementing(project, feature)
    if feature.status == "verifying":
        return _verifying(project, feature)
    phase = "released" if feature.status == "done" else feature.status or "unknown"
    return Step(phase, reason=f"it is {phase}")


def milestone_status(project: Project, milestone: Entry) -> str:
    """planned until a feature starts, then active, and released once every feature is done or cancelled."""
    statuses = {feature.status for feature in project.features_of(milestone)} - {"cancelled"}
    if statuses == {"done"}:
        return "released"
    return "active" if statuses & {"active", "verifying", "done"} else "planned"


def _planning(project: Project, feature: Entry) -> Step:
    tasks = [task for task in project.tasks_of(feature) if not task.is_marker and task.status != "cancelled"]
    if not feature.specified:
        return Step("draft", reason="it needs a Goal, a Scope and Acceptance Criteria")
    if not tasks:
        return Step("specified", reason="it has no tasks")
    if waiting := [task for task in tasks if task.status not in ("todo", "wip", "testing", "done")]:
        return Step("planned", reason=f"task {waiting[0].id} is {waiting[0].status}")
    if unmet := project.unmet(feature):
        return Step("planned", reason=f"it depends on {', '.join(unmet)}")
    return Step("ready", reason="a person or a wave starts it")


def _implementing(project: Project, feature: Entry) -> Step:
    left = [task for task in project.tasks_of(feature) if task.is_open]
    if ready := next((task for task in left if project.is_ready(task)), None):
        return Step("implementation", "task", ready.id)
    if left:
        unmet = project.unmet(left[0])
        state = f"waits for {', '.join(unmet)}" if unmet else f"is {left[0].status}"
        return Step("implementation", reason=f"no task is ready: {left[0].id} {state}")
    if unreadable := project.unreadable_tasks_of(feature):
        return Step("implementation", reason=unreadable[0].problem)
    return Step("implementation", "move", "verifying")


def _verifying(project: Project, feature: Entry) -> Step:
    left = [(review, result) for review, result in feature.review_results.items() if result not in PASSED]
    phase = left[0][0] if left else "qa"
    if "fail" in feature.reviews and feature.failed_reviews >= MAX_FAILED_REVIEWS:
        return Step(phase, reason=f"its reviews failed {feature.failed_reviews} times, so it waits for a person")
    if any(task.is_open and not task.is_marker for task in project.tasks_of(feature)):
        return Step(phase, "move", "active")
    if unreadable := project.unreadable_tasks_of(feature):
        return Step(phase, reason=unreadable[0].problem)
    return Step(phase, "review", phase) if left else Step(phase, "move", "done")
