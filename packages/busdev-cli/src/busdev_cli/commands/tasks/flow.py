"""`flow` and its subcommands."""

from typing import Annotated

from busdev_cli.invocation import Invocation
from busdev_cli.views.flows import flow_runs, print_flow
from busdev_runner import FromFile, StepResult, Word, command, exit_code, read_input, run_number
from busdev_runner.ledger import Ledger
from busdev_workflows.changes import unfinished
from busdev_workflows.commands import continue_run
from busdev_workflows.flows import library

_Name = Annotated[str, Word("NAME")]


@command("flow list", "bus-dev flow list")
def list_flows(inv: Invocation) -> None:
    """List the built-in flows, and those in .bus/dev/flows."""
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
        inv.out_table(["FLOW", "SOURCE", "DESCRIPTION"], rows)


@command("flow show", "bus-dev flow show task --format mermaid")
def show(inv: Invocation, name: _Name) -> None:
    """Show a flow's states: as a table, as JSON, or with --format mermaid as a flowchart."""
    workspace = inv.find_workspace()
    print_flow(inv, name, library.source_of(library.find_flow(workspace, name)), library.read_flow(workspace, name))


@command("flow validate", "bus-dev flow validate")
def validate(inv: Invocation, name: Annotated[str | None, Word("[NAME]")] = None) -> StepResult:
    """Find unknown states, tokens and variables, and states with no way in or out. Without NAME: in every flow."""
    workspace = inv.workspace()
    names = [name] if name else list(library.flow_files(workspace))
    found = library.flow_problems(workspace, names)
    for result in found.values():
        workspace.report(result)
    data = [{"name": each, "ok": result.ok, "problem": result.error or None} for each, result in found.items()]
    text = "\n".join(f"{each}: {'ok' if result.ok else 'not valid'}" for each, result in found.items())
    valid = all(result.ok for result in found.values())
    return StepResult(text=text, data=data) if valid else StepResult("failed", text, data, code=2)


@command("flow status", "bus-dev flow status")
def status(inv: Invocation) -> StepResult:
    """Show the flows that are paused, under way or were cut short, and what each waits for."""
    ledger = Ledger.of(inv.workspace().repo)
    return flow_runs(unfinished(ledger))


@command("flow continue", "bus-dev flow continue 12 --answer yes")
def continue_(
    inv: Invocation,
    run_id: Annotated[int | None, run_number("Default: the latest.")] = None,
    *,
    answer: Annotated[str | None, Word("yes|no|cancel", "For a gate.")] = None,
    from_file: FromFile = None,
) -> StepResult:
    """Go on after a pause, a crash or a failure. --from-file gives a state's answer, or the reason for a no."""
    text = None if from_file is None else read_input(inv.host, inv.cwd, from_file)
    return continue_run(inv.for_one_result(), run_id, answer, text)
