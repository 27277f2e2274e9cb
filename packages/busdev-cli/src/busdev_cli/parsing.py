"""typer declares commands, checks their values and writes their help. It neither prints nor exits here."""

from __future__ import annotations

import re
from functools import cache
from typing import Any, cast

import typer
from typer.core import TyperGroup

from busdev_cli.invocation import Invocation
from busdev_runner.errors import UsageError
from busdev_runner.flags import Line, Takes, Value, looks_like_flag
from busdev_runner.result import StepResult
from busdev_runner.workspace import Workspace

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
    inv: Invocation = ctx.obj
    return inv


def workspace_of(ctx: typer.Context) -> Workspace:
    return invocation(ctx).workspace()


@cache
def _command(app: typer.Typer) -> Any:
    return typer.main.get_command(app)


def subcommand(app: typer.Typer, words: list[str]) -> tuple[Any, int]:
    """The deepest command that `words` name, and how many of them name it."""
    command, depth = _command(app), 0
    for word in words:
        if not isinstance(command, TyperGroup) or isinstance(word, Value) or word not in command.commands:
            break
        command, depth = command.commands[word], depth + 1
    return command, depth


def flags_of(app: typer.Typer, words: list[str]) -> dict[str, Takes]:
    options = [one for one in subcommand(app, words)[0].params if one.param_type_name == "option"]
    return {flag: "nothing" if one.is_flag else "value" for one in options for flag in one.opts}


def _spelled_out(app: typer.Typer, name: str, line: Line) -> list[str]:
    """The line in a form that typer cannot misread: each flag by its command, and the arguments after `--`."""
    command, depth = subcommand(app, line.words)
    rest, args = line.words[depth:], []
    if isinstance(command, TyperGroup) and rest and isinstance(rest[0], Value):
        raise UsageError(f'"{rest[0]}" is a value, so it cannot name a command of `{name}`', "write the command out")
    for place in range(depth + 1):
        for flag in (flag for flag in line.flags if min(flag.place, depth) == place):
            args += [flag.name] if flag.value is None else [flag.name, flag.value]
        args += line.words[place : min(place + 1, depth)]
    arguments = [str(word) for word in rest if not looks_like_flag(word)]
    return [*args, *filter(looks_like_flag, rest), *(["--", *arguments] if arguments else [])]


def invoke(app: typer.Typer, name: str, line: Line, inv: Invocation) -> StepResult | None:
    """Call the command's function, with the words and flags that follow its name."""
    command = _command(app)
    try:
        with command.make_context(
            f"bus-dev {name}", _spelled_out(app, name, line), obj=inv, help_option_names=[]
        ) as ctx:
            return cast("StepResult | None", command.invoke(ctx))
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
    command, depth = subcommand(app, args)
    context = typer.Context(
        command, info_name=" ".join(["bus-dev", name, *args[:depth]]), help_option_names=[], terminal_width=100
    )
    return context.get_help()
