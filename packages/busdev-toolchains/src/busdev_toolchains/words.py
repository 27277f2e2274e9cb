"""Shell text as separate commands. Nothing is expanded, and nothing is run."""

import posixpath
import re
import shlex
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from busdev_toolchains.protocol import Words

_QUOTED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*\"""")
_TOKEN = re.compile(rf"""{_QUOTED.pattern}|\\.|(?<!\S)#[^\n]*|&&|[;\n]|.""")
_SPECIAL = re.compile(r"[|&<>()*?{}~]")
_CHANGES_CONTEXT = {"(cd", "pushd", "if", "for", "while", "case"}
# The usual ways to make a formatter that only lists files fail.
_LISTING = re.compile(r"""(?:test|\[) -z "?\$\((gofmt [^$()|]*)\)"?(?: \])?""")


class Said(NamedTuple):
    """One command in a project's file."""

    source: str
    words: Words
    # False if the words alone would not do the same: they use a variable or a pipe, or run under a condition.
    is_plain: bool
    # Where it runs, as a path from the project's folder.
    folder: str = "."

    @property
    def stands_alone(self) -> bool:
        """Whether the words alone, run in the project's folder, would do the same."""
        return self.is_plain and self.folder == "."


def commands_in(source: str, text: str, *, is_plain: bool = True, folder: str = ".") -> Iterator[Said]:
    """Yield the commands of a shell script that starts in `folder`."""
    for piece in _pieces(text.replace("\\\n", " ")):
        listing = _LISTING.fullmatch(piece)
        line = listing[1] if listing else piece
        try:
            words = tuple(shlex.split(line))
        except ValueError:
            yield Said(source, tuple(line.split()), False, folder)
            continue
        if words[0] in _CHANGES_CONTEXT or "<<" in line:
            is_plain = False
        uses_shell = "$" in line or "`" in line or _SPECIAL.search(_QUOTED.sub("", line))
        if words[0] == "cd":
            is_plain = is_plain and len(words) == 2 and not uses_shell
            folder = posixpath.normpath(posixpath.join(folder, words[-1]))
        yield Said(source, words, is_plain and not uses_shell, folder)


def starts_with(words: Words, program: str) -> bool:
    start = tuple(program.split())
    return words[: len(start)] == start


def common_flags(said: Sequence[Words], program: str, switches: Collection[str], valued: Collection[str]) -> str:
    """Return, as shell text, those of the given flags that every call of `program` has."""
    calls = [_flags(words, switches, valued) for words in said if starts_with(words, program)]
    if not calls:
        return ""
    return "".join(f" {flag}" for flag in calls[0] if all(flag in call for call in calls))


def _flags(words: Words, switches: Collection[str], valued: Collection[str]) -> list[str]:
    flags = []
    for word, following in zip(words, (*words[1:], ""), strict=True):
        if word in valued:
            flags.append(shlex.join([word, following]))
        elif word in switches or word.partition("=")[0] in valued:
            flags.append(shlex.quote(word))
    return flags


def _pieces(text: str) -> Iterator[str]:
    piece = ""
    for token in _TOKEN.findall(f"{text}\n"):
        if token in ("&&", ";", "\n"):
            if piece.strip():
                yield piece.strip()
            piece = ""
        elif not (token.startswith("#") and not piece[-1:].strip()):
            piece += token
