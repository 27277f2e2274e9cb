"""typer as a parser only: it neither prints nor exits, so commands can run side by side."""

from __future__ import annotations

import re
from typing import Any

import typer
from typer.core import TyperGroup

from busdev_cli.errors import UsageError
from busdev_cli.invocation import Execute, Invocation

# For a command whose last argument is another command line.
PASS_ON = {"allow_interspersed_args": False, "ignore_unknown_options": True}
# typer's messages that speak of its own types.
_REWORDED = {
    r"is not a valid int( range|eger)$": "is not a whole number",
    r"is not in the range x>=(\d+)$": r"is less than \1",
    r"is not in the range (\d+)<=x<=(\d+)$": r"is not between \1 and \2",
    r"for '\[(\w+)\]'": r"for '\1'",
}


def new_app(**settings: Any) -> typer.Typer:
    """An app with plain help. With one command it is that command; with more, a group."""
    return typer.Typer(add_completion=False, add_help_option=False, rich_markup_mode=None, **settings)


def example(*lines: str) -> str:
    """An epilog that shows command lines."""
    return "\b\nExample:\n" + "\n".join(f"  {line}" for line in lines)


def invocation(ctx: typer.Context) -> Invocation:
    inv: Invocation = ctx.obj[0]
    return inv


def executor(ctx: typer.Context) -> Execute:
    execute: Execute = ctx.obj[1]
    return execute


def invoke(app: typer.Typer, name: str, args: list[str], inv: Invocation, execute: Execute) -> int:
    """Parse `args` and call the command's function, which returns an exit code or None."""
    command = typer.main.get_command(app)
    try:
        with command.make_context(f"bus-dev {name}", args, obj=(inv, execute), help_option_names=[]) as ctx:
            return int(command.invoke(ctx) or 0)
    except typer.TyperException as error:
        message = " ".join(error.format_message().split()).rstrip(".")
        for pattern, words in _REWORDED.items():
            message = re.sub(pattern, words, message)
        if message == "Missing command" and isinstance(command, TyperGroup):
            message = f"`{name}` needs one of the commands {', '.join(command.commands)}"
        path = getattr(getattr(error, "ctx", None), "command_path", f"bus-dev {name}")
        raise UsageError(message[:1].lower() + message[1:], f"`{path} --help` shows how to use it") from None


def usage(app: typer.Typer, name: str, args: list[str]) -> str:
    """The help of the deepest subcommand that `args` name."""
    command = typer.main.get_command(app)
    for word in args:
        if not isinstance(command, TyperGroup) or word not in command.commands:
            break
        command, name = command.commands[word], f"{name} {word}"
    context = typer.Context(command, info_name=f"bus-dev {name}", help_option_names=[], terminal_width=100)
    return context.get_help()
