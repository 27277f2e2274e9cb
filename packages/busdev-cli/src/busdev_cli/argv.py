"""Reads a command line: the global flags, and a line of the other words with their command's own flags."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from busdev_cli.command_table import own_flags
from busdev_cli.flags import FLAG_VALUES, LONG, SHORT, SWITCHES, VALUED, Flags
from busdev_runner import Line, Takes, UsageError, read_line

# Flags that other programs have too, so an instruction to `generate` may hold them.
_DOUBTFUL = set(LONG) - {"--agent", "--model"}


def parse(argv: Sequence[str], flags: Flags) -> tuple[Flags, Line]:
    """`flags` with the global flags of `argv` added, and the rest."""
    line, own = _read(argv), []
    for flag in line.flags:
        if (name := global_name(flag.name, line.words[: flag.place])) is None:
            own.append(flag)
            continue
        if name in _DOUBTFUL and _in_unquoted_instruction(line.words[: flag.place]):
            hint = "put the whole instruction in quotes, or the flag before the command"
            raise UsageError(f"{flag.name} may be a flag of bus-dev, or a part of the instruction", hint)
        changes = (
            SWITCHES.get(name, {"verbose": flags.verbose + 1}) if flag.value is None else _valued(name, flag.value)
        )
        flags = flags._replace(**changes)
    if flags.quiet and flags.verbose and not (flags.help or flags.version):
        raise UsageError("--quiet and --verbose cannot be used together", "drop one of them")
    return flags, Line(line.words, own)


def _read(argv: Sequence[str]) -> Line:
    """A `--` before the command ends only the global flags. After `each` it keeps the rest for the modules."""
    ended_after: list[str] | None = None

    def lookup(flag: str, before: list[str]) -> Takes:
        nonlocal ended_after
        if ended_after is not None:
            return "word" if ended_after else own_flags(before).get(flag, "word")
        if flag == "--" and before in ([], ["each"], ["@each"]):
            ended_after = list(before)
            return "nothing"
        return takes(flag, before)

    return read_line(argv, lookup)


def takes(flag: str, before: list[str]) -> Takes:
    if flag == "--":  # After `each` it only marks where the next command line begins.
        return "nothing" if before in (["each"], ["@each"]) else "word"
    if before[-4:-2] == ["set", "env-for"]:  # The value in `set env-for test GOFLAGS -mod=vendor` is no -m.
        return "word"
    if name := global_name(flag, before):
        return "value" if name in VALUED else "nothing"
    return own_flags(before).get(flag, "word")


def global_name(flag: str, before: list[str]) -> str | None:
    """The long name of a global flag. A command's own short flag wins, as `retry -f` does."""
    if flag in SHORT:
        return None if flag in own_flags(before) else SHORT[flag]
    return flag if flag in LONG else None


def _in_unquoted_instruction(before: list[str]) -> bool:
    """As after `script generate test run pytest`, where no quoted text follows the name."""
    for start, pair in enumerate(pairwise(before)):
        if pair in (("action", "generate"), ("script", "generate")):
            text = before[start + 3 :]
            return len(text) > 1 or any(" " not in word for word in text)
    return False


def _valued(flag: str, value: str) -> dict[str, Any]:
    choices = FLAG_VALUES.get(flag)
    if choices and value.lower() not in choices:
        raise UsageError(f'"{value}" is not a value for {flag}', f"use one of {', '.join(choices)}")
    if not value.strip():
        raise UsageError(f"the value of {flag} is empty", "give one, or leave the flag out")
    return {flag[2:]: value.lower() if choices else value}
