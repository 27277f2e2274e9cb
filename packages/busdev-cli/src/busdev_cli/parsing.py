"""Binds a command line to a declared command. typer checks values and writes help; it never prints or exits."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Annotated, Any, get_args

import typer

from busdev_runner import DECLARED, Line, UsageError, looks_like_flag, parameters_of, word_of

# typer's messages that speak of its own types.
_REWORDED = {
    r"is not a valid int( range|eger)$": "is not a whole number",
    r"is not in the range x>=(\d+)$": r"is less than \1",
    r"is not in the range (\d+)<=x<=(\d+)$": r"is not between \1 and \2",
    r"for '\[(\w+)\]'": r"for '\1'",
}


def bind(name: str, line: Line, first: Callable[[], object]) -> Callable[[], Any]:
    """The command's function, with what `first` gives and with the words and flags that follow its name."""
    flags = [word for flag in line.flags for word in (flag.name, flag.value) if word is not None]
    arguments = [str(word) for word in line.words if not looks_like_flag(word)]
    # In this order typer cannot take an argument for a flag.
    argv = [*flags, *filter(looks_like_flag, line.words), "--", *arguments]
    try:
        with _typer_command(name).make_context(f"bus-dev {name}", argv, help_option_names=[]) as context:
            values = context.command.invoke(context)
    except typer.TyperException as error:
        message = " ".join(error.format_message().split()).rstrip(".")
        for pattern, words in _REWORDED.items():
            message = re.sub(pattern, words, message)
        raise UsageError(message[:1].lower() + message[1:], f"`bus-dev {name} --help` shows how to use it") from None
    function = DECLARED[name].function
    positional: list[object] = []
    for parameter in parameters_of(function):
        if parameter.kind is parameter.VAR_POSITIONAL:
            positional += values.pop(parameter.name) or ()
        elif parameter.kind is not parameter.KEYWORD_ONLY:
            positional.append(values.pop(parameter.name))
    return partial(function, first(), *positional, **{key: value for key, value in values.items() if value is not None})


def usage(name: str) -> str:
    context = typer.Context(_typer_command(name), info_name=f"bus-dev {name}", help_option_names=[], terminal_width=100)
    return context.get_help()


@cache
def _typer_command(name: str) -> Any:
    """A command that gives the values of its parameters, and does nothing else."""
    declared = DECLARED[name]
    parameters = [_for_typer(parameter) for parameter in parameters_of(declared.function)]

    def values(**given: object) -> dict[str, object]:
        return given

    values.__dict__["__signature__"] = inspect.Signature(parameters)
    values.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    app = typer.Typer(add_completion=False, add_help_option=False, rich_markup_mode=None)
    examples = "\b\nExample:\n" + "\n".join(f"  {line}" for line in declared.examples)
    app.command(help=inspect.getdoc(declared.function), epilog=examples)(values)
    return typer.main.get_command(app)


def _for_typer(parameter: inspect.Parameter) -> inspect.Parameter:
    word = word_of(parameter)
    kind = get_args(parameter.annotation)[0]
    default = parameter.default
    if parameter.kind is parameter.VAR_POSITIONAL or kind in (Sequence[str], Sequence[str] | None):
        kind = list[str] | None
        default = None
    described: dict[str, Any] = {"metavar": word.metavar, "help": word.help, "min": word.least, "max": word.most}
    make = partial(typer.Option, *word.flags) if word.flags else typer.Argument
    annotation = Annotated[kind, make(show_default=bool(default), **described)]  # type: ignore[valid-type]
    return parameter.replace(kind=parameter.KEYWORD_ONLY, default=default, annotation=annotation)
