"""The commands that read and create milestones."""

import busdev_tasks as tasks
from busdev_runner import StepResult, Workspace, command
from busdev_runner.tasks import open_store, warn_of_unreadable
from busdev_workflows.steps.showing import created, listing, shown_file
from busdev_workflows.steps.words import Slug, Title


@command("milestone create", 'bus-dev milestone create "First release"')
def create(workspace: Workspace, title: Title) -> StepResult:
    """Create a milestone, and print its slug."""
    store = open_store(workspace)
    return created(workspace, store, "milestone", tasks.create_milestone(store, title))


@command("milestone list", "bus-dev milestone list", has_table=True)
def list_milestones(workspace: Workspace) -> StepResult:
    """List the milestones, with their status and progress."""
    project = open_store(workspace).project()
    warn_of_unreadable(workspace, project, "milestone", "feature")
    return listing(project, "milestone", project.entries("milestone"))


@command("milestone show", "bus-dev milestone show first-release", has_table=True)
def show(workspace: Workspace, milestone: Slug) -> StepResult:
    """Print a milestone, and its features as they are now."""
    return shown_file(workspace, "milestone", milestone)
