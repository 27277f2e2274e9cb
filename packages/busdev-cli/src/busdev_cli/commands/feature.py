"""`feature` and its subcommands, but for `feature advance`."""

from typing import Annotated

import typer

import busdev_tasks as tasks
from busdev_cli.commands import task_input as given
from busdev_cli.commands.parsing import example, invocation, new_app
from busdev_cli.errors import Failure
from busdev_cli.invocation import Invocation
from busdev_cli.services.tasks import open_store, warn_of_unreadable
from busdev_cli.views import task_checks
from busdev_cli.views import tasks as view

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
    store, links = open_store(inv), given.split_ids(depends)
    feature_id = tasks.create_feature(store, title, milestone=milestone, depends=links, priority=priority)
    view.print_created(inv, store, "feature", feature_id)


@app.command("list", epilog=example("bus-dev feature list --status active"))
def list_features(ctx: typer.Context, status: given.Status = None) -> None:
    """List the features, with their phase and progress."""
    inv = invocation(ctx)
    project, status = open_store(inv).project(), status and tasks.known_status("feature", status)
    warn_of_unreadable(inv, project, "feature", "task")
    view.print_features(inv, project, [found for found in project.entries("feature") if status in (None, found.status)])


@app.command(epilog=example("bus-dev feature show csv-export"))
def show(ctx: typer.Context, feature: given.Id) -> None:
    """Print a feature, and its tasks as they are now."""
    inv = invocation(ctx)
    view.print_file(inv, open_store(inv), "feature", feature)


@app.command(epilog=example("bus-dev feature check F1 --as active"))
def check(
    ctx: typer.Context,
    feature: given.AnyId = None,
    entering: given.As = None,
    strict: given.Strict = False,
    strict_core: given.StrictCore = False,
) -> None:
    """Check a feature against the rules for its status, and name what is missing."""
    inv = invocation(ctx)
    task_checks.print_checks(inv, open_store(inv), "feature", feature, entering, strict=strict)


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
) -> None:
    """Change a feature's status, its milestone or dependencies, or the body of a section."""
    inv = invocation(ctx)
    store = open_store(inv)
    entry = store.project().find("feature", feature)
    given.update_content(inv, store, entry, status, section=section, path=from_file, parent=milestone, depends=depends)
    if status is not None:
        if tasks.known_status("feature", status) == "cancelled" and entry.is_open and not yes:
            _confirm_cancelling(inv, store, entry)
        tasks.transition(store, "feature", entry.id, status)
    view.print_change(inv, store, entry)


@app.command("next", epilog=example("bus-dev feature next F1"))
def next_directive(ctx: typer.Context, feature: given.Id) -> None:
    """Print a feature's phase and the one thing to do next, or why there is none."""
    inv = invocation(ctx)
    project = open_store(inv).project()
    view.print_next(inv, project, project.find("feature", feature))


@app.command(epilog=example("bus-dev feature record F1 review pass --from-file review.md"))
def record(
    ctx: typer.Context,
    feature: given.Id,
    review: Annotated[str, typer.Argument(metavar="review|audit|qa")],
    result: Annotated[str, typer.Argument(metavar="pass|fail|waived")],
    from_file: given.FromFile = None,
) -> None:
    """Record the result of a feature's review, audit or QA."""
    inv = invocation(ctx)
    store = open_store(inv)
    entry = store.project().find("feature", feature)
    text = "" if from_file is None else given.read_input(inv, from_file)
    for warning in tasks.record_review(store, entry.id, review, result, text):
        inv.warn(warning)
    view.print_change(inv, store, entry)


def _confirm_cancelling(inv: Invocation, store: tasks.Store, entry: tasks.Entry) -> None:
    store.actor.decide("cancel a feature")
    if not inv.interactive or inv.ask(f"Cancel {entry.id}, {entry.name}? That is final.", ("yes", "no")) != "yes":
        hint = f"`bus-dev feature update {entry.id} cancelled --yes` confirms it"
        raise Failure(f"feature {entry.id} was not cancelled: that is final, and needs a confirmation", hint)
