"""`completion`: the shell scripts, and the answers that they ask for at each Tab."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from importlib.resources import files
from typing import Annotated

from busdev_cli.argv import global_name, takes
from busdev_cli.command_table import COMMANDS, command_names, declared_command, subcommands
from busdev_cli.flags import FLAG_VALUES, LONG
from busdev_cli.invocation import Invocation
from busdev_runner import (
    DECLARED,
    UsageError,
    Value,
    Word,
    command,
    looks_like_flag,
    options_of,
    parameters_of,
    read_line,
    word_of,
)
from busdev_runner.project import catalog, superproject
from busdev_runner.settings import CHOICES, FORMS
from busdev_tokens import BUILTIN_PIPELINES, OPERATIONS

_CURSOR = Value("\0")
_SHELLS = ("bash", "zsh", "fish")
_TYPES = {"pipeline": "pipeline", "action": "action prompt", "script": "action script"}


@command(
    "completion",
    'eval "$(bus-dev completion bash)"     # in ~/.bashrc',
    'eval "$(bus-dev completion zsh)"      # in ~/.zshrc, after compinit',
    "bus-dev completion fish | source      # in ~/.config/fish/config.fish",
)
def completion(inv: Invocation, *args: Annotated[str, Word("bash|zsh|fish")]) -> None:
    """Print the script that completes commands, options and the tokens of the repository that you are in."""
    if args[:1] == ("words",) and len(args) > 1:
        # The shell puts "=" before the word at the cursor, so that a "--" reaches us.
        before = list(args[1:-1])
        current = args[-1].removeprefix("=")
        found: set[str] = set()
        with suppress(Exception):  # An error would be printed into the line that the user is typing.
            found.update(_candidates(inv, before, current))
        # The shell puts a candidate on the command line as it is, so only plain words are offered.
        for word in sorted(word for word in found if word.startswith(current) and re.fullmatch(r"[\w@:./-]+", word)):
            inv.out(word)
    elif len(args) == 1 and args[0] in _SHELLS:
        inv.out(files("busdev_cli").joinpath(f"completions/bus-dev.{args[0]}").read_text("utf-8").rstrip())
    else:
        raise UsageError("`completion` needs the name of a shell", f"use one of {', '.join(_SHELLS)}")


def _candidates(inv: Invocation, before: list[str], current: str) -> Iterator[str]:
    # The word at the cursor may turn out to be a flag's value. What was typed came to us after a `--`, as values.
    line = read_line([*map(str, before), _CURSOR], takes)
    words = [word for word in line.words if word is not _CURSOR and not looks_like_flag(word)]
    awaiting = None
    for flag in line.flags:
        name = global_name(flag.name, line.words[: flag.place])
        if flag.value is _CURSOR and name:
            yield from _agents(inv) if name == "--agent" else FLAG_VALUES.get(name, ())
            return
        if flag.value is _CURSOR:
            awaiting = flag.name
        elif name == "--chdir":
            inv = replace(inv, cwd=(inv.cwd / str(flag.value)).resolve())
    if current.startswith("-"):
        yield from LONG
    yield from _after(inv, words, current, awaiting)


def _after(inv: Invocation, words: list[str], current: str, awaiting: str | None) -> Iterator[str]:
    name = words[0].removeprefix("@") if words else None
    if name is None or name == "help":
        at = "@" if current.startswith("@") else ""
        yield from (at + command for command in command_names() if COMMANDS[command].yields or not at)
    if name not in COMMANDS:
        yield from _tokens(inv, current)
    elif name == "each":
        yield from _each(inv, words[1:], current, awaiting)
    elif name in ("set", "unset"):
        yield from _setting(inv, words[1:], current)
    elif name == "completion":
        yield from _SHELLS if len(words) == 1 else ()
    else:
        yield from _declared(inv, name, words[1:], current, awaiting)


def _tokens(inv: Invocation, current: str) -> Iterator[str]:
    at = "@" if current.startswith("@") else ""
    yield from (at + name for name in (*OPERATIONS, *BUILTIN_PIPELINES))
    yield from (entry.name for entry in catalog(inv.find_workspace()).entries().entries if entry.source != "builtin")


def _declared(inv: Invocation, name: str, words: list[str], current: str, awaiting: str | None) -> Iterator[str]:
    """The subcommands, options and values that a command declares."""
    if not words:
        yield from subcommands(name)
    if (declared := declared_command([name, *words])) is None:
        return
    function = DECLARED[declared].function
    options = options_of(function)
    if current.startswith("-"):
        yield from options
    arguments = [one for one in parameters_of(function) if one.kind is not one.KEYWORD_ONLY]
    given = len(words) + 1 - len(declared.split())
    awaited = [options[awaiting]] if awaiting in options else arguments[given:]
    for one in awaited[:1] or [one for one in arguments if "..." in (word_of(one).metavar or "")]:
        yield from _values(inv, name, (word_of(one).metavar or "").strip("[]"), current)


def _values(inv: Invocation, command: str, metavar: str, current: str) -> Iterable[str]:
    """What may stand for a placeholder of a command's usage line."""
    if "TOKEN" in metavar:
        return _tokens(inv, current)
    if metavar == "LANG":
        from busdev_prompts import LANGUAGES

        return LANGUAGES
    if metavar == "NAME" and command == "flow":
        from busdev_workflows.flows import flow_files

        return flow_files(inv.find_workspace())
    if metavar == "NAME" and command in _TYPES:
        entries = catalog(inv.find_workspace()).entries().entries
        return [entry.name for entry in entries if entry.type == _TYPES[command] and entry.source != "builtin"]
    return metavar.split("|") if "|" in metavar else ()


def _each(inv: Invocation, words: list[str], current: str, awaiting: str | None) -> Iterator[str]:
    if not words and current.startswith("-"):
        yield from _declared(inv, "each", [], current, None)
    children = [child for child in superproject.discover(inv.workspace()) if child.runnable]
    if awaiting in ("--skip", "--only"):
        yield from (child.name for child in children)
    else:  # A token must be in every module, so the first one's will do.
        yield from _after(inv.entering(inv.workspace().module_at(children[0].root)), words, current, awaiting)


def _setting(inv: Invocation, words: list[str], current: str) -> Iterator[str]:
    if not words:
        yield from FORMS
    elif form := FORMS.get(words[0]):
        awaited = (*form.qualifiers, form.setting)[len(words) - 1 : len(words)]
        if awaited == ("STEP",):
            yield from _tokens(inv, current)
        elif awaited:
            yield from _runtimes() if awaited == ("agent",) else CHOICES.get(awaited[0], ())


def _agents(inv: Invocation) -> Iterator[str]:
    yield from _runtimes()
    yield from (executor.name for executor in inv.workspace().settings.executors)


def _runtimes() -> tuple[str, ...]:
    from busdev_agentbridge import runtime_names

    return runtime_names()
