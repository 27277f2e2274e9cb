"""What the commands that start flows share: their options, and the way back to the command line."""

from functools import partial
from typing import Annotated

import typer
from typer.core import TyperGroup

from busdev_cli.command_table import COMMANDS, load
from busdev_cli.flags import Flags
from busdev_cli.invocation import Invocation
from busdev_cli.parsing import invocation
from busdev_runner.errors import UsageError, did_you_mean
from busdev_runner.result import StepResult
from busdev_runner.workspace import Workspace
from busdev_workflows.flow_call import CommandLine, FlowCall

Var = Annotated[list[str] | None, typer.Option("--var", metavar="K=V", help="Set a variable.")]
Vars = Annotated[str | None, typer.Option("--vars", metavar="JSON", help="Set variables from an object.")]
Auto = Annotated[bool, typer.Option("--auto", help="Route round the objective gates.")]
ApproveTaste = Annotated[bool, typer.Option("--approve-taste", help="With --auto, round the taste gates too.")]
Record = Annotated[bool, typer.Option("--record", help="Use a subprocess, for its record, even from an agent.")]
Worktree = Annotated[bool, typer.Option("--worktree", help="Work on a new branch in a sibling folder.")]


def caller_of(ctx: typer.Context) -> FlowCall:
    inv = invocation(ctx)
    return inv.caller or FlowCall(CommandLine(partial(_run_line, inv), _is_command))


def _run_line(inv: Invocation, words: list[str], workspace: Workspace, caller: FlowCall) -> StepResult:
    options = workspace.options
    flags = Flags(
        agent=options.agent, model=options.model, timeout=options.timeout, wait=options.wait, sandbox=options.sandbox
    )
    inner = Invocation(workspace.cwd, workspace.env, workspace.host, flags, inv.execute, given=workspace, caller=caller)
    return inv.execute(words, inner)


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
