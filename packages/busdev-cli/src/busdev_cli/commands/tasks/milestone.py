"""`milestone` and its subcommands, but for `milestone run`."""

from typing import Annotated

import typer

import busdev_tasks as tasks
from busdev_cli.commands.tasks import task_input as given
from busdev_cli.parsing import example, invocation, new_app
from busdev_cli.views import tasks as view
from busdev_runner.tasks.store import open_store

app = new_app(help="Group features into milestones.", epilog=example("bus-dev milestone list"))


@app.command(epilog=example('bus-dev milestone create "First release"'))
def create(ctx: typer.Context, title: given.Title) -> None:
    """Create a milestone, and print its slug."""
    inv = invocation(ctx)
    store = open_store(inv.workspace())
    view.print_created(inv, store, "milestone", tasks.create_milestone(store, title))


@app.command("list", epilog=example("bus-dev milestone list"))
def list_milestones(ctx: typer.Context) -> None:
    """List the milestones, with their status and progress."""
    inv = invocation(ctx)
    view.print_milestones(inv, open_store(inv.workspace()).project())


@app.command(epilog=example("bus-dev milestone show first-release"))
def show(ctx: typer.Context, milestone: Annotated[str, typer.Argument(metavar="SLUG")]) -> None:
    """Print a milestone, and its features as they are now."""
    inv = invocation(ctx)
    view.print_file(inv, open_store(inv.workspace()), "milestone", milestone)
