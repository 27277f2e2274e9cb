"""Choosing the few mutants of a change that are worth a run of its tests."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import NamedTuple

from busdev_toolchains.syntax.faults import Fault, faults
from busdev_toolchains.syntax.languages import language_of
from busdev_toolchains.syntax.newlines import code_lines, new_lines
from busdev_toolchains.syntax.source import Source, parse, walk


class Mutant(NamedTuple):
    """A whole file with one fault in it, at a line that is numbered from 1."""

    path: str
    line: int
    description: str
    content: bytes


def mutants(old: Mapping[str, bytes], new: Mapping[str, bytes], paths: Iterable[str], limit: int = 8) -> list[Mutant]:
    """Mutants of the lines that are new in these code files, the likeliest to be noticed first.

    `paths` should have the deleted files too, so that lines that were moved out of them are not taken for new.
    """
    known = sorted(path for path in set(paths) if language_of(path))
    sources = _parsed(new, known)
    before = {path: code_lines(source) for path, source in _parsed(old, known).items()}
    after = {path: code_lines(source) for path, source in sources.items()}
    ranked = []
    for path, numbers in new_lines(before, after).items():
        if _has_errors(sources[path]):
            continue
        found = sorted(faults(sources[path], {line.number for line in after[path]}, numbers))
        found = _in_turns(found, lambda fault: (fault.function, fault.kind))
        found = _in_turns(found, lambda fault: fault.function)
        ranked += [(turn, fault, path) for turn, fault in enumerate(found)]
    return [
        Mutant(path, fault.line + 1, fault.description, sources[path].saved([fault.edit]))
        for _, fault, path in sorted(ranked)[:limit]
    ]


def _parsed(files: Mapping[str, bytes], paths: list[str]) -> dict[str, Source]:
    return {path: source for path in paths if (source := parse(path, files.get(path)))}


def _has_errors(source: Source) -> bool:
    """The parser marks text that it cannot place, and makes up an empty token for one that is missing."""
    return any(node.kind() == "ERROR" or not (node.is_named() or node.text()) for node in walk(source.root))


def _in_turns(found: list[Fault], group_of: Callable[[Fault], Hashable]) -> list[Fault]:
    """The first of every group, then the second of every group, and so on."""
    seen: Counter[Hashable] = Counter()
    turns = []
    for position, fault in enumerate(found):
        seen[group_of(fault)] += 1
        turns.append((seen[group_of(fault)], position))
    return [found[position] for _, position in sorted(turns)]
