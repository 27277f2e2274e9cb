"""`lifecycle`: the small steps that the built-in flows are made of. Each can be repeated after a kill."""

from typing import Annotated

import typer

import busdev_tasks as tasks
from busdev_cli.commands.parsing import example, invocation, new_app
from busdev_cli.commands.task_input import Id, Title, read_input, split_ids
from busdev_cli.module import require_module
from busdev_cli.services import lifecycle as service
from busdev_cli.services import wrapup
from busdev_cli.services.tasks import open_store

app = new_app(help="The small steps that flows are made of.", epilog=example("bus-dev lifecycle confirm 7"))
_Ids = Annotated[str, typer.Argument(metavar="IDS")]
_Kind = Annotated[str, typer.Argument(metavar="review|audit|qa")]


@app.command(epilog=example("bus-dev lifecycle precheck 7 --json"))
def precheck(ctx: typer.Context, task: Id) -> None:
    """Refuse a task that cannot run, promote a complete one from backlog, and warn of uncommitted files."""
    inv = invocation(ctx)
    entry = service.precheck(inv, require_module(inv), task)
    if inv.json:
        inv.out_json({"id": entry.id, "name": entry.name, "fresh": entry.status in ("backlog", "todo")})


@app.command(epilog=example("bus-dev lifecycle consent"))
def consent(ctx: typer.Context) -> None:
    """In a flow, ask now what its commit would ask about your uncommitted files."""
    inv = invocation(ctx)
    service.consent(inv, require_module(inv))


@app.command(epilog=example("bus-dev lifecycle confirm 7"))
def confirm(ctx: typer.Context, task: Id) -> int:
    """Exit 0 only if a task is done, and its verdict is for the files as they are."""
    inv = invocation(ctx)
    store = open_store(inv)
    entry = store.project().find("task", task)
    problem = tasks.verdict_problem(store, store.read(entry)) if entry.status == "done" else f"it is {entry.status}"
    if problem:
        inv.note(f"task {entry.id} must be verified again: {problem}")
    return int(problem is not None)


@app.command(epilog=example('bus-dev lifecycle withdraw 7 --reason "its commit failed"'))
def withdraw(ctx: typer.Context, task: Id, reason: Annotated[str, typer.Option("--reason", metavar="TEXT")]) -> None:
    """Take a done task back to testing."""
    tasks.withdraw(open_store(invocation(ctx)), task, reason)


@app.command(epilog=example("bus-dev lifecycle batch F1 tasks.json"))
def batch(ctx: typer.Context, feature: Id, file: Annotated[str, typer.Argument(metavar="FILE")]) -> None:
    """Check that a batch would give a feature tasks that can start, and print their names. It creates nothing."""
    inv = invocation(ctx)
    names = service.check_batch(inv, require_module(inv), feature, read_input(inv, file))
    inv.out("\n".join(f"- {name}" for name in names))


@app.command(epilog=example('bus-dev lifecycle create "CSV export"'))
def create(ctx: typer.Context, title: Title) -> None:
    """Create a feature, unless this flow has done so already, and print its id."""
    inv = invocation(ctx)
    inv.out(service.create_feature(inv, require_module(inv), title))


@app.command(epilog=example("bus-dev lifecycle planned F1"))
def planned(ctx: typer.Context, feature: Id) -> None:
    """Print true if a feature has tasks, and otherwise false."""
    inv = invocation(ctx)
    project = open_store(inv).project()
    inv.out_json(bool(project.tasks_of(project.find("feature", feature))))


@app.command(epilog=example("bus-dev lifecycle handoff F1"))
def handoff(ctx: typer.Context, feature: Id) -> None:
    """Print the command that builds a planned feature."""
    inv = invocation(ctx)
    entry = open_store(inv).project().find("feature", feature)
    inv.out(f"{entry.id} is planned in {entry.path}. Next: bus-dev task run --feature {entry.id}")


@app.command(epilog=example("bus-dev lifecycle move F1,F2 active"))
def move(ctx: typer.Context, features: _Ids, status: Annotated[str, typer.Argument(metavar="STATUS")]) -> None:
    """Change the status of several features. Cancelling is left to `feature update`."""
    service.move(open_store(invocation(ctx)), split_ids([features]), status)


@app.command(epilog=example("bus-dev lifecycle due F1 audit"))
def due(ctx: typer.Context, feature: Id, phase: Annotated[str, typer.Argument(metavar="PHASE")]) -> None:
    """Exit 0 only if a feature is in this phase, with nothing in its way."""
    service.require_phase(open_store(invocation(ctx)), feature, phase)


@app.command("follow-up", epilog=example("bus-dev lifecycle follow-up F1 review"))
def follow_up(ctx: typer.Context, feature: Id, kind: _Kind) -> None:
    """After a recorded fail, file a fix task and return the feature to active. After the last pass, make it done."""
    inv = invocation(ctx)
    service.follow_up(inv, require_module(inv), feature, kind)


@app.command(epilog=example("bus-dev lifecycle finished --feature F1"))
def finished(ctx: typer.Context, feature: Annotated[str, typer.Option("--feature", metavar="F")] = "") -> int:
    """Print the ids of the done tasks that are not wrapped up yet; exit 1 if there are none."""
    inv = invocation(ctx)
    if not (ids := wrapup.finished(open_store(inv), feature)):
        inv.note("no finished task waits to be wrapped up")
        return 1
    inv.out(" ".join(ids))
    return 0


@app.command(epilog=example("bus-dev lifecycle metrics 7,8"))
def metrics(ctx: typer.Context, ids: _Ids) -> None:
    """Add these tasks' time, tokens and cost to .bus/memory/metrics.md, which marks them as wrapped up."""
    inv = invocation(ctx)
    wrapup.add_metrics(inv, require_module(inv), split_ids([ids]))


@app.command(epilog=example("bus-dev lifecycle settle 7,8"))
def settle(ctx: typer.Context, ids: _Ids) -> None:
    """Move the features of these tasks as far as they can go without a review."""
    inv = invocation(ctx)
    wrapup.settle(inv, open_store(inv), split_ids([ids]))


@app.command(epilog=example("bus-dev lifecycle branches"))
def branches(
    ctx: typer.Context, delete: Annotated[str, typer.Option("--delete", metavar="NAMES", help="Those to remove.")] = ""
) -> None:
    """List bus-dev's branches that are merged and not in use, or remove some of them with their worktrees."""
    inv = invocation(ctx)
    module = require_module(inv)
    wrapup.delete_branches(inv, module, delete.split())
    merged = wrapup.merged_branches(module)
    if inv.json:
        inv.out_json({"branches": " ".join(merged), "any": bool(merged)})
    elif merged:
        inv.out("\n".join(merged))
