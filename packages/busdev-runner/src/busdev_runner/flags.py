"""The one parser that tells flags from words, for a command line and for a flow's `run:` line alike."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from busdev_runner.errors import UsageError

# What a flag takes: nothing, a value, or "word" if it is no flag at this place.
Takes = Literal["nothing", "value", "word"]


class Value(str):
    """A word that is never a flag or a command, whatever it holds: a flow's variable, say."""

    __slots__ = ()


class Flag(NamedTuple):
    name: str
    value: str | None
    # How many words stand before it.
    place: int


class Line(NamedTuple):
    words: list[str]
    flags: list[Flag]


def read_line(argv: Sequence[str], takes: Callable[[str, list[str]], Takes]) -> Line:
    """`takes` is asked about each flag, with the words before it. `--` ends the flags, unless it takes "nothing"."""
    line, rest = Line([], []), list(reversed(argv))
    while rest:
        word = rest.pop()
        if not looks_like_flag(word):
            line.words.append(word)
            continue
        if word == "--":
            if takes(word, line.words) == "nothing":
                continue
            line.words.extend(Value(one) if one.startswith("-") else one for one in reversed(rest))
            break
        name, value = _spelled_out(word)
        if (kind := takes(name, line.words)) == "word":
            line.words.append(word)
            continue
        if kind == "value" and value is None:
            if not rest:
                raise UsageError(f"{name} needs a value", "`bus-dev --help` shows the flags")
            value = rest.pop()
        elif kind == "nothing" and value is not None:
            if word.startswith("--"):
                raise UsageError(f"{name} takes no value", f"write just {name}")
            rest.append(f"-{value}")  # As in -vv.
            value = None
        line.flags.append(Flag(name, value, len(line.words)))
    return line


def looks_like_flag(word: str) -> bool:
    """Among a line's words, this is a flag that nobody knew."""
    return word.startswith("-") and word != "-" and not isinstance(word, Value)


def _spelled_out(word: str) -> tuple[str, str | None]:
    """A flag's name, and the value that is joined to it."""
    if word.startswith("--"):
        name, joined, value = word.partition("=")
        return name, value if joined else None
    return word[:2], word[2:] or None
