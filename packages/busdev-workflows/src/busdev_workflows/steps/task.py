"""The commands that read and change tasks."""

import json
import os
from dataclasses import asdict, replace
from typing import Annotated

import busdev_tasks as tasks
from busdev_runner import FromFile, StepResult, UsageError, Word, Workspace, command, read_input, switch
from busdev_runner.tasks import open_store, store_to_read, verify_task, warn_of_unreadable
from busdev_workflows.flow_call import place_of
from busdev_workflows.steps.editing import change_of, check_files, split_ids, update_content
from busdev_workflows.steps.showing import created, listing, shown_file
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
from busdev_workflows.tasks.data import task_data

_Feature = Annotated[str, Word("F", "A feature's id or slug.")]


@command(
    "task create",
    'bus-dev task create "Refuse empty input" --feature F1 --depends 3,4',
    "bus-dev task create --issue 42",
)
def create(
    workspace: Workspace,
    title: Annotated[str | None, Word("[TITLE]", "Default: the text's first line.")] = None,
    *,
    feature: _Feature = "",
    depends: Depends = (),
    template: Annotated[str, Word("T", "standard or issue.")] = "",
    priority: Priority = "",
    from_file: FromFile = None,
    issue: Annotated[str | None, Word("REF", "The text of an issue.")] = None,
) -> StepResult:
    """Create a task in backlog, and print its id."""
    text = ""
    if title is None or from_file is not None or issue is not None:
        from busdev_workflows.tasks.source import task_source

        title, text = task_source(workspace, title, from_file, issue)
    store = open_store(workspace)
    task_id = tasks.create_task(
        store, title, feature=feature, depends=split_ids(depends), template=template, priority=priority, text=text
    )
    return created(workspace, store, "task", task_id)


@command("task add", 'bus-dev task add export --title "skip:autonomous: needs a review first"')
def add(workspace: Workspace, feature: Annotated[str, Word("FEATURE")], *, title: Title) -> StepResult:
    """Create a task of a feature, and print its id."""
    return create(workspace, title, feature=feature)


@command("task schema", "bus-dev task schema > batch.schema.json")
def schema(_anywhere: object) -> StepResult:
    """Print the JSON Schema of a batch."""
    return StepResult(text=json.dumps(tasks.batch_schema(), indent=2))


@command("task list", "bus-dev task list --feature F1 --ready", has_table=True)
def list_tasks(
    workspace: Workspace,
    *,
    status: Status = None,
    feature: _Feature = "",
    ready: Annotated[bool, switch("Only those that can be worked on now.")] = False,
) -> StepResult:
    """List the tasks."""
    project = store_to_read(workspace).project()
    found = project.select_tasks(status=status, feature=feature, ready=ready)
    warn_of_unreadable(workspace, project, "task")
    return listing(project, "task", found)


@command("task show", "bus-dev task show 7")
def show(workspace: Workspace, task: Id) -> StepResult:
    """Print a task. As JSON: its fields, sections, criteria and verdict."""
    return shown_file(workspace, "task", task)


@command("task renumber", "bus-dev task renumber docs/tasks/0007_refuse-empty-input.md")
def renumber(workspace: Workspace, file: Annotated[str, Word("FILE")]) -> StepResult:
    """Give a new id to one of two task or feature files that share one, and print it."""
    store = open_store(workspace)
    # Hints give paths from the module's root, and a shell completes them from here.
    found = next((folder / file for folder in (workspace.cwd, store.root) if os.path.lexists(folder / file)), None)
    if found is None:
        raise UsageError(f"there is no file {file}", "`bus-dev task check` names the duplicates")
    path = os.path.relpath(found.parent.resolve() / found.name, store.root)
    result = created(workspace, store, store.kind_of(path) or "task", tasks.renumber(store, path))
    workspace.note("links to the old id now mean the other file; fix those that meant this one")
    return result


@command("task check", "bus-dev task check 7 --as todo")
def check(
    workspace: Workspace, task: AnyId = None, *, as_: As = None, strict: Strict = False, strict_core: StrictCore = False
) -> StepResult:
    """Check a task against the rules for its status, and name what is missing."""
    return check_files(workspace, "task", task, as_, strict=strict)


@command("task batch-create", "bus-dev task batch-create --file tasks.json --feature F1")
def batch_create(
    workspace: Workspace,
    *,
    file: Annotated[str, Word("JSON", "The batch; - is standard input.")],
    feature: _Feature = "",
) -> StepResult:
    """Create all the tasks of a batch or none, and print their ids. `task schema` prints the format."""
    store = open_store(workspace)
    ids = tasks.create_batch(store, read_input(workspace.host, workspace.cwd, file), feature=feature)
    project = store.project()
    return StepResult(text="\n".join(ids), data=[task_data(project, project.find("task", task)) for task in ids])


@command("task update", "bus-dev task update 7 wip", "bus-dev task update 7 --section Plan --from-file plan.md")
def update(
    workspace: Workspace,
    task: Id,
    status: NewStatus = None,
    *,
    section: Section = None,
    from_file: FromFile = None,
    feature: Annotated[str | None, Word("F", 'Move it there; "" for none.')] = None,
    depends: NewDepends = None,
    force_done: Annotated[bool, switch("Waive the verdict, and nothing else.")] = False,
    reason: Annotated[str | None, Word("TEXT", "Why it is forced.")] = None,
    no_lifecycle: Annotated[bool, switch("Accepted; it skips no check.")] = False,
) -> StepResult:
    """Change a task's status, its feature or dependencies, or the body of a section."""
    if force_done != (reason is not None) or (force_done and (status or "").strip().casefold() != "done"):
        raise UsageError("--force-done and --reason go together, with the status done", "give all three, or no flag")
    store = open_store(workspace)
    entry = store.project().find("task", task)
    update_content(workspace, store, entry, status, section=section, path=from_file, parent=feature, depends=depends)
    if status is not None:
        tasks.transition(store, "task", entry.id, status, force_reason=reason)
    return change_of(store, entry)


@command("task record", "bus-dev task record 7 --solution-from-diff --transition testing")
def record(
    workspace: Workspace,
    task: Id,
    *,
    solution_from_diff: Annotated[bool, switch("List the changed lines.")] = False,
    transition: Annotated[str | None, Word("STATUS", "Then move it.")] = None,
) -> StepResult:
    """Write a task's Solution from its changes, and move it. With no flag, note its verdict in History."""
    store = open_store(workspace)
    entry = store.project().find("task", task)
    status = transition and tasks.known_status("task", transition)
    if solution_from_diff:
        tasks.record_solution(store, entry.id)
    if status:
        tasks.transition(store, "task", entry.id, status)
    elif not solution_from_diff:
        tasks.record_verdict(store, entry.id)
    return change_of(store, entry)


@command("task verify", "bus-dev task verify 7", "bus-dev task verify --all --read-only")
def verify(
    workspace: Workspace,
    task: Annotated[str | None, Word("[ID]")] = None,
    *,
    all_: Annotated[bool, switch("Every done task. It needs --read-only.")] = False,
    read_only: Annotated[bool, switch("Run the proofs alone, and write no verdict.")] = False,
    allow_suppressions: Annotated[bool, switch("Accept those that are there now.")] = False,
) -> StepResult:
    """Run the checks and every proof, and record the verdict. Only PASS exits 0."""
    if all_ == (task is not None) or (all_ and not read_only):
        raise UsageError("`task verify` takes an id, or --all with --read-only", "`bus-dev task list` shows the ids")
    if read_only and allow_suppressions:
        raise UsageError("--read-only records nothing, so it cannot allow suppressions", "leave one of them out")
    if read_only or task is None:
        from busdev_workflows.steps.proofs import run_proofs

        return run_proofs(workspace, task)
    task = open_store(workspace).project().find("task", task).id
    verdict = verify_task(workspace, task, allow_suppressions=allow_suppressions or bool(place_of(workspace).allowed))
    lines = [f"$ {one.command}\n{one.output}".rstrip() for one in verdict.outcomes if one.exit_code != 0]
    commands = [asdict(outcome) for outcome in verdict.outcomes]
    data: dict[str, object] = {"id": task, "verdict": verdict.result, "reasons": verdict.reasons, "commands": commands}
    data["evidence"] = verdict.evidence.level if verdict.evidence else None
    result = StepResult(text="\n".join([*lines, f"{task}: {verdict.result}"]), data=data)
    if verdict.result == "PASS":
        return result
    error = f"the verdict of task {task} is {verdict.result}: {'; '.join(verdict.reasons[:10])}"
    return replace(result, status="failed", error=error, hint=f"fix that, then run `bus-dev task verify {task}` again")
