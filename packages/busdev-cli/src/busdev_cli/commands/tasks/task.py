"""`task` and its subcommands, but for `task run`."""

import json
import os
from typing import Annotated

import typer

import busdev_tasks as tasks
from busdev_cli.commands.tasks import task_input as given
from busdev_cli.parsing import example, invocation, new_app, workspace_of
from busdev_cli.views import tasks as view
from busdev_runner.errors import UsageError
from busdev_runner.result import StepResult
from busdev_runner.tasks.store import open_store, store_to_read
from busdev_workflows.steps import task as steps
from busdev_workflows.steps.editing import check_files, split_ids

app = new_app(help="Create, check and verify tasks.", epilog=example("bus-dev task list --ready"))
_Feature = Annotated[str, typer.Option("--feature", metavar="F", help="A feature's id or slug.", show_default=False)]
_Template = Annotated[str, typer.Option("--template", metavar="T", help="standard or issue.", show_default=False)]


@app.command(
    epilog=example(
        'bus-dev task create "Refuse empty input" --feature F1 --depends 3,4', "bus-dev task create --issue 42"
    )
)
def create(
    ctx: typer.Context,
    title: Annotated[str | None, typer.Argument(metavar="[TITLE]", help="Default: the text's first line.")] = None,
    feature: _Feature = "",
    depends: given.Depends = None,
    template: _Template = "",
    priority: given.Priority = "",
    from_file: given.FromFile = None,
    issue: Annotated[str | None, typer.Option("--issue", metavar="REF", help="The text of an issue.")] = None,
) -> None:
    """Create a task in backlog, and print its id."""
    inv = invocation(ctx)
    workspace, text = inv.workspace(), ""
    if title is None or from_file is not None or issue is not None:
        from busdev_workflows.tasks.source import task_source

        title, text = task_source(workspace, title, from_file, issue)
    store, links = open_store(workspace), split_ids(depends)
    task_id = tasks.create_task(
        store, title, feature=feature, depends=links, template=template, priority=priority, text=text
    )
    view.print_created(inv, store, "task", task_id)


@app.command(epilog=example('bus-dev task add export --title "skip:autonomous: needs a review first"'))
def add(
    ctx: typer.Context,
    feature: Annotated[str, typer.Argument(metavar="FEATURE")],
    title: Annotated[str, typer.Option("--title", metavar="TITLE")],
) -> None:
    """Create a task of a feature, and print its id."""
    create(ctx, title, feature)


@app.command("batch-create", epilog=example("bus-dev task batch-create --file tasks.json --feature F1"))
def batch_create(
    ctx: typer.Context,
    file: Annotated[str, typer.Option("--file", metavar="JSON", help="The batch; - is standard input.")],
    feature: _Feature = "",
) -> StepResult:
    """Create all the tasks of a batch or none, and print their ids. `task schema` prints the format."""
    return steps.batch_create(workspace_of(ctx), file=file, feature=feature)


@app.command(epilog=example("bus-dev task schema > batch.schema.json"))
def schema(ctx: typer.Context) -> None:
    """Print the JSON Schema of a batch."""
    invocation(ctx).out(json.dumps(tasks.batch_schema(), indent=2))


@app.command("list", epilog=example("bus-dev task list --feature F1 --ready"))
def list_tasks(
    ctx: typer.Context,
    status: given.Status = None,
    feature: _Feature = "",
    ready: Annotated[bool, typer.Option("--ready", help="Only those that can be worked on now.")] = False,
) -> None:
    """List the tasks."""
    inv = invocation(ctx)
    project = store_to_read(inv.workspace()).project()
    view.print_tasks(inv, project, project.select_tasks(status=status, feature=feature, ready=ready))


@app.command(epilog=example("bus-dev task show 7"))
def show(ctx: typer.Context, task: given.Id) -> None:
    """Print a task. As JSON: its fields, sections, criteria and verdict."""
    inv = invocation(ctx)
    view.print_file(inv, open_store(inv.workspace()), "task", task)


@app.command(epilog=example("bus-dev task renumber docs/tasks/0007_refuse-empty-input.md"))
def renumber(ctx: typer.Context, file: Annotated[str, typer.Argument(metavar="FILE")]) -> None:
    """Give a new id to one of two task or feature files that share one, and print it."""
    inv = invocation(ctx)
    store = open_store(inv.workspace())
    # Hints give paths from the module's root, and a shell completes them from here.
    found = next((folder / file for folder in (inv.cwd, store.root) if os.path.lexists(folder / file)), None)
    if found is None:
        raise UsageError(f"there is no file {file}", "`bus-dev task check` names the duplicates")
    path = os.path.relpath(found.parent.resolve() / found.name, store.root)
    view.print_created(inv, store, store.kind_of(path) or "task", tasks.renumber(store, path))
    inv.note("links to the old id now mean the other file; fix those that meant this one")


@app.command(epilog=example("bus-dev task check 7 --as todo"))
def check(
    ctx: typer.Context,
    task: given.AnyId = None,
    entering: given.As = None,
    strict: given.Strict = False,
    strict_core: given.StrictCore = False,
) -> StepResult:
    """Check a task against the rules for its status, and name what is missing."""
    return check_files(workspace_of(ctx), "task", task, entering, strict=strict)


@app.command(epilog=example("bus-dev task update 7 wip", "bus-dev task update 7 --section Plan --from-file plan.md"))
def update(
    ctx: typer.Context,
    task: given.Id,
    status: given.NewStatus = None,
    section: given.Section = None,
    from_file: given.FromFile = None,
    feature: Annotated[str | None, typer.Option("--feature", metavar="F", help='Move it there; "" for none.')] = None,
    depends: given.NewDepends = None,
    force_done: Annotated[bool, typer.Option("--force-done", help="Waive the verdict, and nothing else.")] = False,
    reason: Annotated[str | None, typer.Option("--reason", metavar="TEXT", help="Why it is forced.")] = None,
    no_lifecycle: Annotated[bool, typer.Option("--no-lifecycle", help="Accepted; it skips no check.")] = False,
) -> StepResult:
    """Change a task's status, its feature or dependencies, or the body of a section."""
    return steps.update(
        workspace_of(ctx),
        task,
        status,
        section=section,
        from_file=from_file,
        feature=feature,
        depends=depends,
        force_done=force_done,
        reason=reason,
    )


@app.command(epilog=example("bus-dev task verify 7", "bus-dev task verify --all --read-only"))
def verify(
    ctx: typer.Context,
    task: Annotated[str | None, typer.Argument(metavar="[ID]")] = None,
    every: Annotated[bool, typer.Option("--all", help="Every done task. It needs --read-only.")] = False,
    read_only: Annotated[bool, typer.Option("--read-only", help="Run the proofs alone, and write no verdict.")] = False,
    allow: Annotated[bool, typer.Option("--allow-suppressions", help="Accept those that are there now.")] = False,
) -> StepResult:
    """Run the checks and every proof, and record the verdict. Only PASS exits 0."""
    if every == (task is not None) or (every and not read_only):
        raise UsageError("`task verify` takes an id, or --all with --read-only", "`bus-dev task list` shows the ids")
    if read_only and allow:
        raise UsageError("--read-only records nothing, so it cannot allow suppressions", "leave one of them out")
    if read_only or task is None:
        from busdev_workflows.steps.proofs import run_proofs

        return run_proofs(workspace_of(ctx), task)
    return steps.verify(workspace_of(ctx), task, allow_suppressions=allow)


@app.command(epilog=example("bus-dev task record 7 --solution-from-diff --transition testing"))
def record(
    ctx: typer.Context,
    task: given.Id,
    from_diff: Annotated[bool, typer.Option("--solution-from-diff", help="List the changed lines.")] = False,
    status: Annotated[str | None, typer.Option("--transition", metavar="STATUS", help="Then move it.")] = None,
) -> StepResult:
    """Write a task's Solution from its changes, and move it. With no flag, note its verdict in History."""
    return steps.record(workspace_of(ctx), task, solution_from_diff=from_diff, transition=status)
