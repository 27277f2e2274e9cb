"""What the commands that start flows share: their options, and the checks before anything runs."""

import json
from collections.abc import Iterable, Mapping
from typing import Annotated

import typer
from typer.core import TyperGroup

import busdev_flow as engine
from busdev_cli.commands import COMMANDS, load
from busdev_cli.commands.parsing import executor, invocation
from busdev_cli.errors import UsageError, did_you_mean
from busdev_cli.invocation import Invocation
from busdev_cli.module import Module
from busdev_cli.state.ledger import Ledger
from busdev_cli.views.flows import run_flows_data
from busdev_cli.workflows.drive.dispatches import failure_key
from busdev_cli.workflows.flows.launch import Launch, start
from busdev_cli.workflows.flows.library import Cli
from busdev_cli.workflows.flows.preflight import prepared
from busdev_cli.workflows.flows.selection import refuse_taken

Var = Annotated[list[str] | None, typer.Option("--var", metavar="K=V", help="Set a variable.")]
Vars = Annotated[str | None, typer.Option("--vars", metavar="JSON", help="Set variables from an object.")]
Auto = Annotated[bool, typer.Option("--auto", help="Route round the objective gates.")]
ApproveTaste = Annotated[bool, typer.Option("--approve-taste", help="With --auto, round the taste gates too.")]
Record = Annotated[bool, typer.Option("--record", help="Use a subprocess, for its record, even from an agent.")]
Worktree = Annotated[bool, typer.Option("--worktree", help="Work on a new branch in a sibling folder.")]


def cli_of(ctx: typer.Context) -> Cli:
    return Cli(executor(ctx), _is_command)


def _is_command(words: list[str]) -> bool:
    name = words[0].removeprefix("@")
    if name not in COMMANDS:
        return False
    if words[1:] and f"{name} {words[1]}" not in COMMANDS and (app := getattr(load(name), "app", None)):
        command = typer.main.get_command(app)
        if isinstance(command, TyperGroup) and words[1] not in command.commands:
            hint = did_you_mean(words[1], list(command.commands), f"see `bus-dev {name} --help`")
            raise UsageError(f'`{name}` has no command "{words[1]}"', hint)
    return True


def values_of(pairs: list[str] | None, text: str | None) -> dict[str, str]:
    """The variables of --vars and --var; the latter win."""
    try:
        given = json.loads(text) if text is not None else {}
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, Mapping):
        raise UsageError("--vars is not a JSON object", """write it like '{"goal": "Add a greeting"}'""")
    values = {name: engine.as_text(value) for name, value in given.items() if value is not None}
    for pair in pairs or ():
        name, joined, value = pair.partition("=")
        if not joined:
            raise UsageError(f'--var "{pair}" has no value', "write --var NAME=VALUE")
        values[name.strip()] = value
    return values


def run_launch(ctx: typer.Context, module: Module, title: str, launch: Launch, unpark: Iterable[str] = ()) -> int:
    """Check a launch and run it. What a person runs is no longer parked for the driver."""
    inv, cli = invocation(ctx), cli_of(ctx)
    ready = prepared(inv, module, launch, cli)
    if launch.flow.removeprefix("@") == "task":
        refuse_taken(inv, module, launch.tasks or [launch.values.get("task", "")])
    for subject in unpark:
        Ledger.of(module.repo).forget("failures", failure_key(module, subject))
    return report(inv, module, *start(ready, module, title, launch, cli))


def report(inv: Invocation, module: Module, run: int, code: int) -> int:
    """Print where a run of flows has got to, if JSON was asked for."""
    if inv.json:
        ledger = Ledger.of(module.repo)
        inv.out_json({**run_flows_data(ledger, ledger.run(run)), "exit_code": code})
    return code
