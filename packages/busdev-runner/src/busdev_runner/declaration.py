"""The one declaration of a command: a function, its annotated parameters and its docstring.

The command line, `--help`, completion and a flow's `run:` line all read it. Positional parameters are the command's
arguments, and keyword-only ones its flags. A module that declares commands must not postpone its annotations.
"""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, TypeVar, get_args

from busdev_runner.flags import Takes

Function = TypeVar("Function", bound=Callable[..., Any])
# SQLite takes no integer much larger.
LARGEST_ID = 2**62


class Word(NamedTuple):
    """How a parameter is shown and checked. `metavar` stands for its value in the usage line."""

    metavar: str | None = None
    help: str | None = None
    # Its spellings as a flag, where the parameter's name is not the only one.
    flags: tuple[str, ...] = ()
    least: int | None = None
    most: int | None = None


class Command(NamedTuple):
    # Its first parameter is a `Workspace` named `workspace`, or whatever else the program that calls it provides.
    function: Callable[..., Any]
    examples: tuple[str, ...]
    hidden: bool
    # As text its result has a table, which only the command line draws.
    has_table: bool


DECLARED: dict[str, Command] = {}


def command(name: str, *examples: str, hidden: bool = False, has_table: bool = False) -> Callable[[Function], Function]:
    def declare(function: Function) -> Function:
        DECLARED[name] = Command(function, examples, hidden, has_table)
        return function

    return declare


def switch(text: str, *flags: str) -> Word:
    """A flag that takes no value."""
    return Word(None, text, flags)


def run_number(text: str, metavar: str = "[RUN]") -> Word:
    return Word(metavar, text, least=1, most=LARGEST_ID)


def parameters_of(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """Those that a user gives."""
    return list(inspect.signature(function).parameters.values())[1:]


def word_of(parameter: inspect.Parameter) -> Word:
    """With its flags spelled out: `from_file` is --from-file."""
    word = next((one for one in get_args(parameter.annotation) if isinstance(one, Word)), Word())
    if word.flags or parameter.kind is not parameter.KEYWORD_ONLY:
        return word
    return word._replace(flags=("--" + parameter.name.rstrip("_").replace("_", "-"),))


def options_of(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    return {flag: parameter for parameter in parameters_of(function) for flag in word_of(parameter).flags}


def flags_of(function: Callable[..., Any]) -> dict[str, Takes]:
    return {flag: "nothing" if one.default is False else "value" for flag, one in options_of(function).items()}


RunId = Annotated[int | None, run_number("Default: the only one that fits.")]
Attach = Annotated[list[str] | None, Word("FILE", "A picture or a log for the agent to read.")]
FromFile = Annotated[str | None, Word("PATH", "The text; - is standard input.")]
Stamp = Annotated[str | None, Word("STAMP", "Only if the run still has this stamp of `status --json`.")]
