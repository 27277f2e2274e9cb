"""`flow` and its subcommands."""

from typing import Annotated

import typer

from busdev_cli.commands.tasks import flow_input as given
from busdev_cli.commands.tasks.task_input import FromFile
from busdev_cli.parsing import example, invocation, new_app, workspace_of
from busdev_cli.views.flows import print_flow, print_flow_runs
from busdev_cli.views.table import print_table
from busdev_runner.errors import exit_code
from busdev_runner.files import read_input
from busdev_runner.ledger.ledger import Ledger
from busdev_runner.result import StepResult
from busdev_workflows.changes.view import unfinished
from busdev_workflows.commands.continuing import continue_run
from busdev_workflows.commands.flow_steps import flow_run
from busdev_workflows.flows import library

app = new_app(help="Run, continue and inspect flows.", epilog=example("bus-dev flow list"))
_Name = Annotated[str, typer.Argument(metavar="NAME")]


@app.command("list", epilog=example("bus-dev flow list"))
def list_flows(ctx: typer.Context) -> None:
    """List the built-in flows, and those in .bus/dev/flows."""
    inv = invocation(ctx)
    workspace, rows = inv.find_workspace(), []
    for name, path in library.flow_files(workspace).items():
        try:
            rows.append([name, library.source_of(path), library.read_flow(workspace, name).description])
        except Exception as error:
            if exit_code(error) is None:
                raise
            inv.warn(str(error), getattr(error, "hint", None))
    if inv.json:
        inv.out_json([dict(zip(("name", "source", "description"), row, strict=True)) for row in rows])
    else:
        print_table(inv, ["FLOW", "SOURCE", "DESCRIPTION"], rows)


@app.command(epilog=example("bus-dev flow show task --format mermaid"))
def show(ctx: typer.Context, name: _Name) -> None:
    """Show a flow's states: as a table, as JSON, or with --format mermaid as a flowchart."""
    inv = invocation(ctx)
    workspace = inv.find_workspace()
    print_flow(inv, name, library.source_of(library.find_flow(workspace, name)), library.read_flow(workspace, name))


@app.command(epilog=example("bus-dev flow validate"))
def validate(ctx: typer.Context, name: Annotated[str | None, typer.Argument(metavar="[NAME]")] = None) -> StepResult:
    """Find unknown states, tokens and variables, and states with no way in or out. Without NAME: in every flow."""
    workspace = workspace_of(ctx)
    names = [name] if name else list(library.flow_files(workspace))
    found = library.flow_problems(workspace, names, given.caller_of(ctx).command_line)
    for result in found.values():
        workspace.report(result)
    data = [{"name": each, "ok": result.ok, "problem": result.error or None} for each, result in found.items()]
    text = "\n".join(f"{each}: {'ok' if result.ok else 'not valid'}" for each, result in found.items())
    valid = all(result.ok for result in found.values())
    return StepResult(text=text, data=data) if valid else StepResult("failed", text, data, code=2)


@app.command(epilog=example("bus-dev flow status"))
def status(ctx: typer.Context) -> None:
    """Show the flows that are paused, under way or were cut short, and what each waits for."""
    inv = invocation(ctx)
    ledger = Ledger.of(inv.workspace().repo)
    print_flow_runs(inv, unfinished(ledger))


@app.command(epilog=example('bus-dev flow run idea --var idea="Export reports as CSV" --auto'))
def run(
    ctx: typer.Context,
    name: _Name,
    var: given.Var = None,
    variables: given.Vars = None,
    auto: given.Auto = False,
    approve_taste: given.ApproveTaste = False,
    idea: Annotated[bool, typer.Option("--idea-approved", help="With --auto, round the gate approve-idea.")] = False,
    design: Annotated[bool, typer.Option("--design-approved", help="With --auto, round approve-design.")] = False,
    record: given.Record = False,
    worktree: given.Worktree = False,
) -> StepResult:
    """Run a flow. Exit 3 means that it paused. --agent takes inline (the default), auto or a name."""
    return flow_run(
        workspace_of(ctx),
        name,
        var=var or (),
        vars_=variables,
        auto=auto,
        approve_taste=approve_taste,
        idea_approved=idea,
        design_approved=design,
        record=record,
        worktree=worktree,
        caller=given.caller_of(ctx),
        as_json=invocation(ctx).json,
    )


@app.command("continue", epilog=example("bus-dev flow continue 12 --answer yes"))
def continue_(
    ctx: typer.Context,
    run_id: Annotated[
        int | None, typer.Argument(metavar="[RUN]", min=1, max=2**62, help="Default: the latest.")
    ] = None,
    answer: Annotated[str | None, typer.Option("--answer", metavar="yes|no|cancel", help="For a gate.")] = None,
    from_file: FromFile = None,
) -> StepResult:
    """Go on after a pause, a crash or a failure. --from-file gives a state's answer, or the reason for a no."""
    inv = invocation(ctx)
    text = None if from_file is None else read_input(inv.host, inv.cwd, from_file)
    return continue_run(inv.workspace(), run_id, answer, text, caller=given.caller_of(ctx), as_json=inv.json)
