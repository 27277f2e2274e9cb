"""The commands that read and change features."""

from typing import Annotated

import busdev_tasks as tasks
from busdev_runner import Failure, FromFile, StepResult, Word, Workspace, command, read_input, switch
from busdev_runner.tasks import open_store, warn_of_unreadable
from busdev_workflows.steps.editing import change_of, check_files, split_ids, update_content
from busdev_workflows.steps.showing import created, listing, next_of, shown_file
from busdev_workflows.steps.words import (
    AnyId,
    As,
    Depends,
    Id,
    NewDepends,
    NewStatus,
    Priority,
    Section,
    Status,
    Strict,
    StrictCore,
    Title,
)
from busdev_workflows.tasks.data import feature_data


@command("feature create", 'bus-dev feature create "CSV export" --milestone v1')
def create(
    workspace: Workspace,
    title: Title,
    *,
    milestone: Annotated[str, Word("M", "A milestone's slug.")] = "",
    depends: Depends = (),
    priority: Priority = "",
) -> StepResult:
    """Create a feature in backlog, and print its id."""
    store = open_store(workspace)
    feature_id = tasks.create_feature(store, title, milestone=milestone, depends=split_ids(depends), priority=priority)
    return created(workspace, store, "feature", feature_id)


@command("feature list", "bus-dev feature list --status active", has_table=True)
def list_features(workspace: Workspace, *, status: Status = None) -> StepResult:
    """List the features, with their phase and progress."""
    project = open_store(workspace).project()
    status = status and tasks.known_status("feature", status)
    warn_of_unreadable(workspace, project, "feature", "task")
    return listing(project, "feature", [one for one in project.entries("feature") if status in (None, one.status)])


@command("feature show", "bus-dev feature show csv-export", has_table=True)
def show(workspace: Workspace, feature: Id) -> StepResult:
    """Print a feature, and its tasks as they are now."""
    return shown_file(workspace, "feature", feature)


@command("feature next", "bus-dev feature next F1")
def next_directive(workspace: Workspace, feature: Id) -> StepResult:
    """Print a feature's phase and the one thing to do next, or why there is none."""
    from busdev_workflows.tasks.feature_branches import view_of_feature

    project = view_of_feature(workspace, feature)
    entry = project.find("feature", feature)
    step = tasks.next_step(project, entry)
    data = {**feature_data(project, entry), "action": step.action, "target": step.target or None}
    return StepResult(text=f"{entry.id} {data['phase']}: {next_of(data) or 'nothing is left to do'}", data=data)


@command("feature check", "bus-dev feature check F1 --as active")
def check(
    workspace: Workspace,
    feature: AnyId = None,
    *,
    as_: As = None,
    strict: Strict = False,
    strict_core: StrictCore = False,
) -> StepResult:
    """Check a feature against the rules for its status, and name what is missing."""
    return check_files(workspace, "feature", feature, as_, strict=strict)


@command("feature update", "bus-dev feature update F1 active", "bus-dev feature update F1 --section Goal --from-file -")
def update(
    workspace: Workspace,
    feature: Id,
    status: NewStatus = None,
    *,
    section: Section = None,
    from_file: FromFile = None,
    milestone: Annotated[str | None, Word("M", 'Move it there; "" for none.')] = None,
    depends: NewDepends = None,
    yes: Annotated[bool, switch("Cancel without being asked.")] = False,
) -> StepResult:
    """Change a feature's status, its milestone or dependencies, or the body of a section."""
    store = open_store(workspace)
    entry = store.project().find("feature", feature)
    update_content(workspace, store, entry, status, section=section, path=from_file, parent=milestone, depends=depends)
    if status is not None:
        if tasks.known_status("feature", status) == "cancelled" and entry.is_open and not yes:
            _confirm_cancelling(workspace, store, entry)
        tasks.transition(store, "feature", entry.id, status)
    return change_of(store, entry)


@command("feature record", "bus-dev feature record F1 review pass --from-file review.md")
def record(
    workspace: Workspace,
    feature: Id,
    review: Annotated[str, Word("review|audit|qa")],
    result: Annotated[str, Word("pass|fail|waived")],
    *,
    from_file: FromFile = None,
) -> StepResult:
    """Record the result of a feature's review, audit or QA."""
    store = open_store(workspace)
    entry = store.project().find("feature", feature)
    text = "" if from_file is None else read_input(workspace.host, workspace.cwd, from_file)
    for warning in tasks.record_review(store, entry.id, review, result, text):
        workspace.warn(warning)
    return change_of(store, entry)


def _confirm_cancelling(workspace: Workspace, store: tasks.Store, entry: tasks.Entry) -> None:
    store.actor.decide("cancel a feature")
    if workspace.ask(f"Cancel {entry.id}, {entry.name}? That is final.", ("yes", "no")) != "yes":
        hint = f"`bus-dev feature update {entry.id} cancelled --yes` confirms it"
        raise Failure(f"feature {entry.id} was not cancelled: that is final, and needs a confirmation", hint)
