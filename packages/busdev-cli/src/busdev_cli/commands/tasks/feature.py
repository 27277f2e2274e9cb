"""`feature` and its subcommands, but for `feature advance`."""

from typing import Annotated

import typer

import busdev_tasks as tasks
from busdev_cli.commands.tasks import task_input as given
from busdev_cli.parsing import example, invocation, new_app, workspace_of
from busdev_cli.views import tasks as view
from busdev_runner.result import StepResult
from busdev_runner.tasks.store import open_store, warn_of_unreadable
from busdev_workflows.steps import feature as steps
from busdev_workflows.steps.editing import split_ids

app = new_app(help="Create features and record their reviews.", epilog=example("bus-dev feature list"))
_Milestone = Annotated[str, typer.Option("--milestone", metavar="M", help="A milestone's slug.", show_default=False)]


@app.command(epilog=example('bus-dev feature create "CSV export" --milestone v1'))
def create(
    ctx: typer.Context,
    title: given.Title,
    milestone: _Milestone = "",
    depends: given.Depends = None,
    priority: given.Priority = "",
) -> None:
    """Create a feature in backlog, and print its id."""
    inv = invocation(ctx)
    store, links = open_store(inv.workspace()), split_ids(depends)
    feature_id = tasks.create_feature(store, title, milestone=milestone, depends=links, priority=priority)
    view.print_created(inv, store, "feature", feature_id)


@app.command("list", epilog=example("bus-dev feature list --status active"))
def list_features(ctx: typer.Context, status: given.Status = None) -> None:
    """List the features, with their phase and progress."""
    inv = invocation(ctx)
    project, status = open_store(inv.workspace()).project(), status and tasks.known_status("feature", status)
    warn_of_unreadable(inv, project, "feature", "task")
    view.print_features(inv, project, [found for found in project.entries("feature") if status in (None, found.status)])


@app.command(epilog=example("bus-dev feature show csv-export"))
def show(ctx: typer.Context, feature: given.Id) -> None:
    """Print a feature, and its tasks as they are now."""
    inv = invocation(ctx)
    view.print_file(inv, open_store(inv.workspace()), "feature", feature)


@app.command(epilog=example("bus-dev feature check F1 --as active"))
def check(
    ctx: typer.Context,
    feature: given.AnyId = None,
    entering: given.As = None,
    strict: given.Strict = False,
    strict_core: given.StrictCore = False,
) -> StepResult:
    """Check a feature against the rules for its status, and name what is missing."""
    return steps.check(workspace_of(ctx), feature, as_=entering, strict=strict)


@app.command(
    epilog=example("bus-dev feature update F1 active", "bus-dev feature update F1 --section Goal --from-file -")
)
def update(
    ctx: typer.Context,
    feature: given.Id,
    status: given.NewStatus = None,
    section: given.Section = None,
    from_file: given.FromFile = None,
    milestone: Annotated[
        str | None, typer.Option("--milestone", metavar="M", help='Move it there; "" for none.')
    ] = None,
    depends: given.NewDepends = None,
    yes: Annotated[bool, typer.Option("--yes", help="Cancel without being asked.")] = False,
) -> StepResult:
    """Change a feature's status, its milestone or dependencies, or the body of a section."""
    return steps.update(
        workspace_of(ctx),
        feature,
        status,
        section=section,
        from_file=from_file,
        milestone=milestone,
        depends=depends,
        yes=yes,
    )


@app.command("next", epilog=example("bus-dev feature next F1"))
def next_directive(ctx: typer.Context, feature: given.Id) -> None:
    """Print a feature's phase and the one thing to do next, or why there is none."""
    inv = invocation(ctx)
    from busdev_workflows.tasks.feature_branches import view_of_feature

    project = view_of_feature(inv.workspace(), feature)
    view.print_next(inv, project, project.find("feature", feature))


@app.command(epilog=example("bus-dev feature record F1 review pass --from-file review.md"))
def record(
    ctx: typer.Context,
    feature: given.Id,
    review: Annotated[str, typer.Argument(metavar="review|audit|qa")],
    result: Annotated[str, typer.Argument(metavar="pass|fail|waived")],
    from_file: given.FromFile = None,
) -> StepResult:
    """Record the result of a feature's review, audit or QA."""
    return steps.record(workspace_of(ctx), feature, review, result, from_file=from_file)
