"""Splits the global flags from the rest of a command line."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from busdev_cli.errors import UsageError
from busdev_cli.invocation import Options
from busdev_cli.settings.flags import FLAG_VALUES, LONG, SHORT, SWITCHES, VALUED

# Options of commands whose value is free text, and so may look like a global flag.
_FREE_TEXT = ("--title", "--reason", "--var", "--vars", "--from-file", "--file")
# Flags that other programs have too, so an instruction to `generate` may hold them.
_DOUBTFUL = set(LONG) - {"--agent", "--model"}


def split(argv: Sequence[str], options: Options) -> tuple[Options, list[str]]:
    """`options` with the global flags of `argv` added, and the other words. A `--` after the first word stays."""
    words: list[str] = []
    rest = list(reversed(argv))
    while rest:
        word = rest.pop()
        if word == "--":
            words += ["--"] * bool(words) + rest[::-1]
            break
        flag, value = _spelled_out(word)
        if _belongs_to_command(word, words):
            words.append(word)
        elif flag in _DOUBTFUL and _in_unquoted_instruction(words):
            hint = "put the whole instruction in quotes, or the flag before the command"
            raise UsageError(f"{word} may be a flag of bus-dev, or a part of the instruction", hint)
        elif flag in VALUED:
            options = replace(options, **_value_of(flag, value, rest))
        elif flag in LONG:
            if value is not None and word.startswith("--"):
                raise UsageError(f"{flag} takes no value", f"write just {flag}")
            options = replace(options, **SWITCHES.get(flag, {"verbose": options.verbose + 1}))
            if value is not None:
                rest.append(f"-{value}")
        else:
            words += [word, rest.pop()] if word in _FREE_TEXT and rest else [word]
    if options.quiet and options.verbose and not (options.help or options.version):
        raise UsageError("--quiet and --verbose cannot be used together", "drop one of them")
    return options, words


def _belongs_to_command(word: str, before: list[str]) -> bool:
    """`retry -f` is --on-fail, and the value in `set env-for test GOFLAGS -mod=vendor` is no -m."""
    return (word.startswith("-f") and "retry" in before) or before[-4:-2] == ["set", "env-for"]


def _in_unquoted_instruction(before: list[str]) -> bool:
    """As after `script generate test run pytest`, where no quoted text follows the name."""
    for start, pair in enumerate(pairwise(before)):
        if pair in (("action", "generate"), ("script", "generate")):
            rest = before[start + 1 :]
            text = [word for last, word in pairwise(rest) if last != "--platform" and not word.startswith("--")][1:]
            return len(text) > 1 or any(" " not in word for word in text)
    return False


def _spelled_out(word: str) -> tuple[str, str | None]:
    """The long form of a flag, and the value joined to it."""
    if word.startswith("--"):
        flag, joined, value = word.partition("=")
        return flag, value if joined else None
    return SHORT.get(word[:2], ""), word[2:] or None


def _value_of(flag: str, value: str | None, rest: list[str]) -> dict[str, Any]:
    choices = FLAG_VALUES.get(flag)
    if value is None:
        if not rest:
            raise UsageError(f"{flag} needs a value", "`bus-dev --help` shows the flags")
        value = rest.pop()
    if choices and value.lower() not in choices:
        raise UsageError(f'"{value}" is not a value for {flag}', f"use one of {', '.join(choices)}")
    if not value.strip():
        raise UsageError(f"the value of {flag} is empty", "give one, or leave the flag out")
    return {flag[2:]: value.lower() if choices else value}
