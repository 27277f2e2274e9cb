"""`lifecycle`: the small steps that the built-in flows are made of. Each can be repeated after a kill."""

from typing import Annotated

import typer

from busdev_cli.commands.tasks.task_input import Id, Title
from busdev_cli.parsing import example, new_app, workspace_of
from busdev_runner.result import StepResult
from busdev_workflows.steps import drafting, lifecycle, wrapup

app = new_app(help="The small steps that flows are made of.", epilog=example("bus-dev lifecycle confirm 7"))
_Ids = Annotated[str, typer.Argument(metavar="IDS")]
_Kind = Annotated[str, typer.Argument(metavar="review|audit|qa")]


@app.command(epilog=example("bus-dev lifecycle precheck 7 --json"))
def precheck(
    ctx: typer.Context,
    task: Id,
    may_draft: Annotated[bool, typer.Option("--may-draft", help="Report missing sections, and do not fail.")] = False,
) -> StepResult:
    """Refuse a task that cannot run, promote a complete one from backlog, and warn of uncommitted files."""
    return lifecycle.precheck(workspace_of(ctx), task, may_draft=may_draft)


@app.command(epilog=example("bus-dev lifecycle draft 7 'It crashes.' '- Refused. verify: `test`' 'A guard.' 'Add it.'"))
def draft(
    ctx: typer.Context,
    task: Id,
    texts: Annotated[tuple[str, str, str, str], typer.Argument(metavar="BACKGROUND CRITERIA DESIGN PLAN")],
    write: Annotated[bool, typer.Option("--write", help="Write them, and make the task todo.")] = False,
) -> StepResult:
    """Check and print those of these sections that a task lacks."""
    return drafting.draft(workspace_of(ctx), task, *texts, write=write)


@app.command(epilog=example('bus-dev lifecycle small "Add --version"'))
def small(ctx: typer.Context, idea: Annotated[str, typer.Argument(metavar="IDEA")]) -> StepResult:
    """Print the question about an idea that is small enough for `do`."""
    return drafting.small(workspace_of(ctx), idea)


@app.command(epilog=example("bus-dev lifecycle consent"))
def consent(ctx: typer.Context) -> None:
    """In a flow, ask now what its commit would ask about your uncommitted files."""
    lifecycle.consent(workspace_of(ctx))


@app.command(epilog=example("bus-dev lifecycle confirm 7"))
def confirm(ctx: typer.Context, task: Id) -> StepResult:
    """Exit 0 only if a task is done, and its verdict is for the files as they are."""
    return lifecycle.confirm(workspace_of(ctx), task)


@app.command(epilog=example("bus-dev lifecycle judge HEAD~ --json"))
def judge(
    ctx: typer.Context,
    start: Annotated[str, typer.Argument(metavar="COMMIT")],
    tags: Annotated[str, typer.Option("--tags", metavar="TAGS", help="refactor or tests.")] = "",
) -> StepResult:
    """Give the evidence for what has changed since a commit. Exit 1 if only a person may allow the change."""
    from busdev_workflows.steps import judging

    return judging.judge(workspace_of(ctx), start, tags=tags)


@app.command(epilog=example('bus-dev lifecycle withdraw 7 --reason "its commit failed"'))
def withdraw(ctx: typer.Context, task: Id, reason: Annotated[str, typer.Option("--reason", metavar="TEXT")]) -> None:
    """Take a done task back to testing."""
    lifecycle.withdraw(workspace_of(ctx), task, reason=reason)


@app.command(epilog=example("bus-dev lifecycle batch F1 tasks.json"))
def batch(ctx: typer.Context, feature: Id, file: Annotated[str, typer.Argument(metavar="FILE")]) -> StepResult:
    """Check that a batch would give a feature tasks that can start, and print their names. It creates nothing."""
    return lifecycle.batch(workspace_of(ctx), feature, file)


@app.command(epilog=example('bus-dev lifecycle create "CSV export"'))
def create(ctx: typer.Context, title: Title) -> StepResult:
    """Create a feature, unless this flow has done so already, and print its id."""
    return lifecycle.create(workspace_of(ctx), title)


@app.command(epilog=example("bus-dev lifecycle planned F1"))
def planned(ctx: typer.Context, feature: Id) -> StepResult:
    """Print true if a feature has tasks, and otherwise false."""
    return lifecycle.planned(workspace_of(ctx), feature)


@app.command(epilog=example("bus-dev lifecycle handoff F1"))
def handoff(ctx: typer.Context, feature: Id) -> StepResult:
    """Print the command that builds a planned feature."""
    return lifecycle.handoff(workspace_of(ctx), feature)


@app.command(epilog=example("bus-dev lifecycle move F1,F2 active"))
def move(ctx: typer.Context, features: _Ids, status: Annotated[str, typer.Argument(metavar="STATUS")]) -> None:
    """Change the status of several features. Cancelling is left to `feature update`."""
    lifecycle.move(workspace_of(ctx), features, status)


@app.command(epilog=example("bus-dev lifecycle due F1 audit"))
def due(ctx: typer.Context, feature: Id, phase: Annotated[str, typer.Argument(metavar="PHASE")]) -> None:
    """Exit 0 only if a feature is in this phase, with nothing in its way."""
    lifecycle.due(workspace_of(ctx), feature, phase)


@app.command("follow-up", epilog=example("bus-dev lifecycle follow-up F1 review"))
def follow_up(ctx: typer.Context, feature: Id, kind: _Kind) -> None:
    """After a recorded fail, file a fix task and return the feature to active. After the last pass, make it done."""
    lifecycle.follow_up(workspace_of(ctx), feature, kind)


@app.command(epilog=example("bus-dev lifecycle finished --feature F1"))
def finished(ctx: typer.Context, feature: Annotated[str, typer.Option("--feature", metavar="F")] = "") -> StepResult:
    """Print the ids of the done tasks that are not wrapped up yet; exit 1 if there are none."""
    return wrapup.finished(workspace_of(ctx), feature=feature)


@app.command(epilog=example("bus-dev lifecycle metrics 7,8"))
def metrics(ctx: typer.Context, ids: _Ids) -> None:
    """Add these tasks' time, tokens and cost to .bus/memory/metrics.md, which marks them as wrapped up."""
    wrapup.metrics(workspace_of(ctx), ids)


@app.command(epilog=example("bus-dev lifecycle settle 7,8"))
def settle(ctx: typer.Context, ids: _Ids) -> None:
    """Move the features of these tasks as far as they can go without a review."""
    wrapup.settle(workspace_of(ctx), ids)


@app.command(epilog=example("bus-dev lifecycle branches"))
def branches(
    ctx: typer.Context, delete: Annotated[str, typer.Option("--delete", metavar="NAMES", help="Those to remove.")] = ""
) -> StepResult:
    """List bus-dev's branches that are merged and not in use, or remove some of them with their worktrees."""
    return wrapup.branches(workspace_of(ctx), delete=delete)
