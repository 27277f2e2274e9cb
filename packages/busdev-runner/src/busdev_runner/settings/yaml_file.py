"""Reads a user's YAML file, within limits."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from busdev_runner.errors import UsageError
from busdev_runner.files import read_text

_DEPTH_LIMIT = 32
# The value of a key with nothing after it, as opposed to a `null` that was typed.
BLANK = object()


def read_yaml(path: Path, *, numbers: bool = True, blanks: bool = False) -> object:
    """The file's one document; None if it is missing or empty.

    Without `numbers`, a number or a date stays the text that was typed, so `0010` and `3.10` mean what they say.
    With `blanks`, a value that was left out is BLANK.
    """
    text = read_text(path)
    return _parse(text, str(path), numbers, blanks) if text else None


def line_of(path: Path, key: str, spelling: Callable[[object], str]) -> int:
    """The line of a key such as `executors[1].tier` in a valid file, or of the nearest key above that exists."""
    from ruamel.yaml import YAML, MappingNode, SequenceNode

    node = YAML(typ="safe").compose(read_text(path) or "")
    line = 0
    for part in re.findall(r"[^.[\]]+", key):
        children: dict[str, tuple[Any, Any]] = {}
        if isinstance(node, MappingNode):
            children = {spelling(name.value): (name, value) for name, value in node.value}
        elif isinstance(node, SequenceNode):
            children = {str(number): (item, item) for number, item in enumerate(node.value, 1)}
        if part not in children:
            break
        start, node = children[part]
        line = start.start_mark.line
    return line + 1


def _parse(text: str, source: str, numbers: bool, blanks: bool) -> object:
    from ruamel.yaml import YAML, events
    from ruamel.yaml.constructor import DuplicateKeyError, SafeConstructor
    from ruamel.yaml.error import YAMLError

    class Constructor(SafeConstructor):
        """Ours to change: the base class is shared by every reader in the process."""

    for kind in () if numbers else ("int", "float", "timestamp"):
        Constructor.add_constructor(f"tag:yaml.org,2002:{kind}", SafeConstructor.construct_scalar)
    if blanks:
        Constructor.add_constructor("tag:yaml.org,2002:null", lambda _, node: None if node.value else BLANK)
    reader = YAML(typ="safe")
    reader.Constructor = Constructor
    try:
        depth = 0
        for event in YAML(typ="safe").parse(text):
            depth += isinstance(event, events.CollectionStartEvent) - isinstance(event, events.CollectionEndEvent)
            if isinstance(event, events.AliasEvent):
                raise UsageError(f"{source} uses a YAML alias, and the limit is none", "write the value out")
            if depth > _DEPTH_LIMIT:
                raise UsageError(f"{source} is nested past the limit of {_DEPTH_LIMIT} levels", "flatten it")
        return reader.load(text)
    except (YAMLError, ValueError, TypeError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{source}:{mark.line + 1}" if mark else source
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
        hint = "indent with spaces, and quote a value that begins with @ or {, or holds a colon"
        if isinstance(error, DuplicateKeyError):
            problem, hint = problem.partition(" with value ")[0], "remove or rename one of the two"
            if re.search(r'"[0-9]+"$', problem):  # In {a: 5,000,000} each comma starts a key.
                problem, hint = "a comma in a number starts a new key between { and }", "write it with no commas"
        # A tab or a no-break space is the usual cause, and shows only when it is escaped.
        shown = "".join(f", in {line[:80]!r}" for line in text.splitlines()[mark.line :][:1]) if mark else ""
        raise UsageError(f"{where} is not valid YAML: {problem}{shown}", hint) from None
