"""`task` and its subcommands, but for `task run`."""

import json
import os
from typing import Annotated

import typer

import busdev_tasks as tasks
from busdev_cli.commands import task_input as given
from busdev_cli.commands.parsing import example, invocation, new_app
from busdev_cli.errors import Failure, UsageError
from busdev_cli.module import require_module
from busdev_cli.services.tasks import open_store, verify_task
from busdev_cli.views import task_checks
from busdev_cli.views import tasks as view

app = new_app(help="Create, check and verify tasks.", epilog=example("bus-dev task list --ready"))
_Feature = Annotated[str, typer.Option("--feature", metavar="F", help="A feature's id or slug.", show_default=False)]
_Template = Annotated[str, typer.Option("--template", metavar="T", help="standard or issue.", show_default=False)]


@app.command(epilog=example('bus-dev task create "Refuse empty input" --feature F1 --depends 3,4'))
def create(
    ctx: typer.Context,
    title: given.Title,
    feature: _Feature = "",
    depends: given.Depends = None,
    template: _Template = "",
    priority: given.Priority = "",
) -> None:
    """Create a task in backlog, and print its id."""
    inv = invocation(ctx)
    store, links = open_store(inv), given.split_ids(depends)
    task_id = tasks.create_task(store, title, feature=feature, depends=links, template=template, priority=priority)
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
) -> None:
    """Create all the tasks of a batch or none, and print their ids. `task schema` prints the format."""
    inv = invocation(ctx)
    store = open_store(inv)
    ids = tasks.create_batch(store, given.read_input(inv, file), feature=feature)
    if inv.json:
        project = store.project()
        inv.out_json([view.task_data(project, project.find("task", task_id)) for task_id in ids])
    else:
        inv.out("\n".join(ids))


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
    project = open_store(inv).project()
    view.print_tasks(inv, project, project.select_tasks(status=status, feature=feature, ready=ready))


@app.command(epilog=example("bus-dev task show 7"))
def show(ctx: typer.Context, task: given.Id) -> None:
    """Print a task. As JSON: its fields, sections, criteria and verdict."""
    inv = invocation(ctx)
    view.print_file(inv, open_store(inv), "task", task)


@app.command(epilog=example("bus-dev task renumber docs/tasks/0007_refuse-empty-input.md"))
def renumber(ctx: typer.Context, file: Annotated[str, typer.Argument(metavar="FILE")]) -> None:
    """Give a new id to one of two task or feature files that share one, and print it."""
    inv = invocation(ctx)
    store = open_store(inv)
    # Hints give paths from the module's root, and a shell completes them from here.
    found = next((folder / file for folder in (inv.cwd, store.root) if os.path.lexists(folder / file)), None)
    if found is None:
        raise UsageError(f"there is no file {file}", "`bus-dev task check` names the duplicates")
    path = os.path.relpath(found.parent.resolve() / found.name, store.root)
    view.print_created(inv, store, store.kind_of(path) or "task", tasks.renumber(store, path))
    inv.note("links to the old id now mean the other file; mend those that meant this one")


@app.command(epilog=example("bus-dev task check 7 --as todo"))
def check(
    ctx: typer.Context,
    task: given.AnyId = None,
    entering: given.As = None,
    strict: given.Strict = False,
    strict_core: given.StrictCore = False,
) -> None:
    """Check a task against the rules for its status, and name what is missing."""
    inv = invocation(ctx)
    task_checks.print_checks(inv, open_store(inv), "task", task, entering, strict=strict)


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
) -> None:
    """Change a task's status, its feature or dependencies, or the body of a section."""
    inv = invocation(ctx)
    if force_done != (reason is not None) or (force_done and (status or "").strip().casefold() != "done"):
        raise UsageError("--force-done and --reason go together, with the status done", "give all three, or no flag")
    store = open_store(inv)
    entry = store.project().find("task", task)
    given.update_content(inv, store, entry, status, section=section, path=from_file, parent=feature, depends=depends)
    if status is not None:
        tasks.transition(store, "task", entry.id, status, force_reason=reason)
    view.print_change(inv, store, entry)


@app.command(epilog=example("bus-dev task verify 7"))
def verify(
    ctx: typer.Context,
    task: given.Id,
    allow: Annotated[bool, typer.Option("--allow-suppressions", help="Accept those that are there now.")] = False,
) -> None:
    """Run the checks and every proof, and record the verdict. Only PASS exits 0."""
    inv = invocation(ctx)
    module = require_module(inv)
    entry = open_store(inv, module).project().find("task", task)
    verdict = verify_task(inv, module, entry.id, allow_suppressions=allow)
    task_checks.print_verdict(inv, entry, verdict)
    if verdict.result != "PASS":
        hint = f"mend that, then run `bus-dev task verify {entry.id}` again"
        raise Failure(f"the verdict of task {entry.id} is {verdict.result}: {'; '.join(verdict.reasons[:10])}", hint)


@app.command(epilog=example("bus-dev task record 7 --solution-from-diff --transition testing"))
def record(
    ctx: typer.Context,
    task: given.Id,
    from_diff: Annotated[bool, typer.Option("--solution-from-diff", help="List the changed lines.")] = False,
    status: Annotated[str | None, typer.Option("--transition", metavar="STATUS", help="Then move it.")] = None,
) -> None:
    """Write a task's Solution from its changes, and move it. With no flag, note its verdict in History."""
    inv = invocation(ctx)
    store = open_store(inv)
    entry = store.project().find("task", task)
    status = status and tasks.known_status("task", status)
    if from_diff:
        tasks.record_solution(store, entry.id)
    if status:
        tasks.transition(store, "task", entry.id, status)
    elif not from_diff:
        tasks.record_verdict(store, entry.id)
    view.print_change(inv, store, entry)
