"""A state's `run:` line as a call of a registered step. It is parsed before its variables are filled in."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, get_args

import busdev_flow as engine
from busdev_runner import (
    Command,
    Flag,
    StepResult,
    Takes,
    UsageError,
    Value,
    Workspace,
    find_step,
    flags_of,
    options_of,
    read_line,
)
from busdev_runner.project import catalog
from busdev_tokens import BUILTIN_PIPELINES, OPERATIONS
from busdev_workflows.steps.finding import find_command

_SHORT = {"-m": "--message", "-f": "--format", "-j": "--jobs"}
# The global flags that a step can honour. A line with any other goes to the command line.
_GLOBAL: dict[str, Takes] = {"--json": "nothing", "--wait": "nothing"}
_GLOBAL |= dict.fromkeys(("--format", "--agent", "--model", "--timeout", "--message"), "value")


@dataclass(frozen=True)
class StepCall:
    """Its words and its flags' values still hold their placeholders."""

    name: str
    function: Callable[..., StepResult | None]
    words: list[str]
    flags: list[Flag]

    @property
    def as_json(self) -> bool:
        return any(flag.name == "--json" or (flag.name, flag.value) == ("--format", "json") for flag in self.flags)

    def run(self, workspace: Workspace, values: Mapping[str, str]) -> StepResult | None:
        arguments: dict[str, Any] = {}
        options: dict[str, Any] = {"message": None}
        for flag in self.flags:
            value = True if flag.value is None else engine.fill(flag.value, values)
            if (parameter := options_of(self.function).get(flag.name)) is None:
                options |= {} if flag.name in ("--json", "--format") else {flag.name[2:]: _given(flag, value)}
            elif "Sequence" in str(parameter.annotation):
                arguments[parameter.name] = [*arguments.get(parameter.name, ()), value]
            else:
                arguments[parameter.name] = _number(flag, value) if _is_number(parameter) else value
        words = [engine.fill(word, values) for word in self.words]
        try:
            inspect.signature(self.function).bind(workspace, *words, **arguments)
        except TypeError as error:
            raise UsageError(f"{self.name}: {error}", f"`bus-dev {self.name} --help` shows how to use it") from None
        workspace = workspace.with_options(**options)
        if "agent" in options or "timeout" in options:
            from busdev_runner.agents import validate_options

            validate_options(workspace)
        if self.as_json:
            workspace = workspace.with_host(workspace.host.with_results_as_progress())
        return self.function(workspace, *words, **arguments)


def filled_words(line: str, values: Mapping[str, str]) -> list[str]:
    """For the command line. A word is a value if its variable could make it a flag or a command."""
    words = []
    for word in engine.words_of(line):
        head = word.partition("{{")[0]
        is_value = head != word and (not head.startswith("-") or (head.strip("-") == ""))
        words.append((Value if is_value else str)(engine.fill(word, values)))
    return words


def parse_line(workspace: Workspace, line: str) -> StepCall | None:
    """None if the line names no registered step, or has a flag that only the command line knows."""
    words = [Value(word) if word.startswith("{{") else word for word in engine.words_of(line)]
    lead = read_line(words, lambda flag, _: _GLOBAL.get(_SHORT.get(flag, flag), "word")).words
    name, length = _named(workspace, lead)
    if (found := _command(name)) is None:
        return None
    takes = _GLOBAL | flags_of(found.function)
    if name != "tokens":
        del takes["--message"]
    unknown = []

    def lookup(flag: str, _: list[str]) -> Takes:
        if (kind := takes.get(_SHORT.get(flag, flag))) is None and flag != "--":
            unknown.append(flag)
        return kind or "word"

    parsed = read_line(words, lookup)
    flags = [flag._replace(name=_SHORT.get(flag.name, flag.name)) for flag in parsed.flags]
    call = StepCall(name, found.function, parsed.words[length:], flags)
    odd_format = any(flag.name == "--format" and flag.value not in ("text", "json") for flag in flags)
    return None if unknown or odd_format or (found.has_table and not call.as_json) else call


def _named(workspace: Workspace, words: list[str]) -> tuple[str, int]:
    """The step that the words begin with, and how many of them name it. A user's definition wins over a command."""
    first = words[0].removeprefix("@") if words else ""
    if "{{" in first or first in OPERATIONS or first in BUILTIN_PIPELINES:
        return "tokens", 0
    if words and not words[0].startswith("@") and catalog(workspace).defines(first):
        return "tokens", 0
    pair = " ".join([first, *words[1:2]])
    return (pair, 2) if pair != first and _command(pair) else ("" if first == "tokens" else first, 1)


def _command(name: str) -> Command | None:
    if step := find_step(name):
        return Command(step.run, (), hidden=False, has_table=False) if step.is_command else None
    return find_command(name)


def _is_number(parameter: inspect.Parameter) -> bool:
    return parameter.annotation in ("int", int) or int in get_args(parameter.annotation)[:1]


def _given(flag: Flag, value: str | bool) -> str | bool:
    if isinstance(value, str) and not value.strip():
        raise UsageError(f"the value of {flag.name} is empty", "give one, or leave the flag out")
    return value


def _number(flag: Flag, value: str | bool) -> int:
    try:
        return int(value)
    except ValueError:
        raise UsageError(f'"{value}" ({flag.name}) is not a whole number') from None
