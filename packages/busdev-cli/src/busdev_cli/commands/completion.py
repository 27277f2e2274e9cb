"""`completion`: the shell scripts, and the answers that they ask for at each Tab."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from importlib.resources import files

from busdev_cli.commands import COMMANDS, load
from busdev_cli.commands.overview import FLAGS
from busdev_cli.errors import UsageError
from busdev_cli.invocation import Invocation
from busdev_cli.module import find_module, require_module
from busdev_cli.services import superproject
from busdev_cli.services.definitions import catalog
from busdev_cli.settings.keys import FORMS
from busdev_cli.settings.values import CHOICES
from busdev_tokens import BUILTIN_PIPELINES, OPERATIONS

HELP = """\
Usage: bus-dev completion bash|zsh|fish

  Print the script that completes commands, options and the tokens of the repository that you are in.

Example:
  eval "$(bus-dev completion bash)"     # in ~/.bashrc
  eval "$(bus-dev completion zsh)"      # in ~/.zshrc, after compinit
  bus-dev completion fish | source      # in ~/.config/fish/config.fish
"""
_SHELLS = ("bash", "zsh", "fish")
# Each global flag, and whether it takes a value.
_GLOBAL = {flag: usage[-1].isupper() for usage in FLAGS for flag in re.findall(r"--?[a-zA-Z]+", usage)}
_VALUES = {"--format": ("text", "json"), "--color": ("auto", "always", "never")}
_TAKE_TOKENS = ("loop", "retry", "config", "pipeline preview")


def run(inv: Invocation, args: list[str]) -> None:
    if args[:1] == ["words"] and len(args) > 1:
        *before, current = args[1:]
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
    words: list[str] = []
    rest = iter(before)
    for word in rest:
        if word not in _GLOBAL or (word == "-f" and "retry" in words):
            words.append(word)
        elif _GLOBAL[word]:
            if (value := next(rest, None)) is None:
                yield from _runtimes() if word == "--agent" else _VALUES.get(word, ())
                return
            if word in ("-C", "--chdir"):
                inv = replace(inv, cwd=(inv.cwd / value).resolve())
    if current.startswith("-"):
        yield from (flag for flag in _GLOBAL if flag.startswith("--"))
    yield from _after(inv, words, current)


def _after(inv: Invocation, words: list[str], current: str) -> Iterator[str]:
    name = words[0].removeprefix("@") if words else None
    if name is None or name == "help":
        yield from (command for command in COMMANDS if " " not in command)
    if name not in COMMANDS or name in _TAKE_TOKENS or " ".join(words[:2]) in _TAKE_TOKENS:
        yield from _tokens(inv, current)
    if name == "each":
        yield from _each(inv, words[1:], current)
    elif name in ("set", "unset"):
        yield from _setting(inv, words[1:], current)
    elif name == "completion":
        yield from _SHELLS if len(words) == 1 else ()
    elif name in COMMANDS:
        yield from _declared(name, words[1:], current)


def _tokens(inv: Invocation, current: str) -> Iterator[str]:
    at = "@" if current.startswith("@") else ""
    yield from (at + name for name in (*OPERATIONS, *BUILTIN_PIPELINES))
    yield from (entry.name for entry in catalog(inv, find_module(inv)).entries().entries if entry.source != "builtin")


def _declared(name: str, words: list[str], current: str) -> Iterator[str]:
    """The subcommands, options and choices that a command's typer app declares."""
    if words and f"{name} {words[0]}" in COMMANDS:
        name, words = f"{name} {words[0]}", words[1:]
    if not words:
        yield from (other.removeprefix(f"{name} ") for other in COMMANDS if other.startswith(f"{name} "))
    if not (app := getattr(load(name), "app", None)):
        return
    import typer
    from typer.core import TyperGroup

    command = typer.main.get_command(app)
    while isinstance(command, TyperGroup) and words and words[0] in command.commands:
        command, words = command.commands[words[0]], words[1:]
    if isinstance(command, TyperGroup) and not words:
        yield from command.commands
    arguments = [one for one in command.params if one.param_type_name == "argument"]
    awaited = [one for one in command.params if words and words[-1] in one.opts] or arguments[len(words) :]
    yield from getattr(awaited[0].type, "choices", ()) if awaited else ()
    if current.startswith("-"):
        yield from (option for one in command.params for option in one.opts)


def _each(inv: Invocation, words: list[str], current: str) -> Iterator[str]:
    children = [child for child in superproject.discover(require_module(inv)) if child.runnable]
    if words[-1:] in (["--skip"], ["--only"]):
        yield from (child.name for child in children)
        return
    while words and words[0].startswith("-"):
        words = words[2 if words[0] in ("--skip", "--only", "-j", "--jobs") else 1 :]
    if not words:
        yield from _declared("each", [], current)
    # A token must be in every module, so the first one's will do.
    yield from _after(children[0].entered(inv), words, current)


def _setting(inv: Invocation, words: list[str], current: str) -> Iterator[str]:
    if not words:
        yield from FORMS
    elif form := FORMS.get(words[0]):
        awaited = (*form.qualifiers, form.setting)[len(words) - 1 : len(words)]
        if awaited == ("STEP",):
            yield from _tokens(inv, current)
        elif awaited:
            yield from _runtimes() if awaited == ("agent",) else CHOICES.get(awaited[0], ())


def _runtimes() -> tuple[str, ...]:
    from busdev_agentbridge import RUNTIMES

    return tuple(RUNTIMES)
