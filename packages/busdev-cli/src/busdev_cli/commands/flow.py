"""`flow` and its subcommands."""

from typing import Annotated

import typer

from busdev_cli.commands import flow_input as given
from busdev_cli.commands.parsing import example, invocation, new_app
from busdev_cli.commands.task_input import FromFile, read_input
from busdev_cli.errors import UsageError, exit_code
from busdev_cli.module import find_module, require_module
from busdev_cli.state.ledger import Ledger
from busdev_cli.views.flows import print_flow, print_flow_runs
from busdev_cli.views.table import print_table
from busdev_cli.within import FlowFlags
from busdev_cli.workflows.flows import library
from busdev_cli.workflows.flows.continuing import continue_run
from busdev_cli.workflows.flows.gate_state import ANSWERS
from busdev_cli.workflows.flows.launch import Launch

app = new_app(help="Run, continue and inspect flows.", epilog=example("bus-dev flow list"))
_Name = Annotated[str, typer.Argument(metavar="NAME")]


@app.command("list", epilog=example("bus-dev flow list"))
def list_flows(ctx: typer.Context) -> None:
    """List the built-in flows, and those in .bus/dev/flows."""
    inv = invocation(ctx)
    module, rows = find_module(inv), []
    for name, path in library.flow_files(module).items():
        try:
            rows.append([name, library.source_of(path), library.read_flow(module, name).description])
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
    module = find_module(inv)
    print_flow(inv, name, library.source_of(library.find_flow(module, name)), library.read_flow(module, name))


@app.command(epilog=example("bus-dev flow validate"))
def validate(ctx: typer.Context, name: Annotated[str | None, typer.Argument(metavar="[NAME]")] = None) -> int:
    """Find unknown states, tokens and variables, and states with no way in or out. Without NAME: in every flow."""
    inv = invocation(ctx)
    module, problems = require_module(inv), {}
    for each in [name] if name else library.flow_files(module):
        try:
            library.valid_flow(inv, module, each, given.cli_of(ctx))
            problems[each] = ""
        except Exception as error:
            if exit_code(error) is None:
                raise
            problems[each] = str(error)
            inv.error(error)
    if inv.json:
        inv.out_json([{"name": each, "ok": not text, "problem": text or None} for each, text in problems.items()])
    else:
        inv.out("\n".join(f"{each}: {'not valid' if text else 'ok'}" for each, text in problems.items()))
    return 2 if any(problems.values()) else 0


@app.command(epilog=example("bus-dev flow status"))
def status(ctx: typer.Context) -> None:
    """Show the flows that are paused, under way or were cut short, and what each waits for."""
    inv = invocation(ctx)
    ledger = Ledger.of(require_module(inv).repo)
    print_flow_runs(inv, ledger, ledger.unfinished_runs())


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
) -> int:
    """Run a flow. Exit 3 means that it paused. --agent takes inline (the default), auto or a name."""
    module = require_module(invocation(ctx))
    approved = ("approve-idea",) * idea + ("approve-design",) * design
    launch = Launch(name, given.values_of(var, variables), FlowFlags(auto, approve_taste, approved, record, worktree))
    return given.run_launch(ctx, module, f"flow run {name}", launch)


@app.command("continue", epilog=example("bus-dev flow continue 12 --answer yes"))
def continue_(
    ctx: typer.Context,
    run_id: Annotated[
        int | None, typer.Argument(metavar="[RUN]", min=1, max=2**62, help="Default: the latest.")
    ] = None,
    answer: Annotated[str | None, typer.Option("--answer", metavar="yes|no|cancel", help="For a gate.")] = None,
    from_file: FromFile = None,
) -> int:
    """Go on after a pause, a crash or a failure. --from-file gives a state's answer, or the reason for a no."""
    inv = invocation(ctx)
    if answer is not None and (answer := answer.lower()) not in ANSWERS:
        raise UsageError(f'"{answer}" is not an answer', "use yes, no or cancel")
    text = None if from_file is None else read_input(inv, from_file)
    module = require_module(inv)
    return given.report(inv, module, *continue_run(inv, module, run_id, answer, text, given.cli_of(ctx)))
