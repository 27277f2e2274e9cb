"""Reads a user's YAML file, within limits."""

from __future__ import annotations

from pathlib import Path

from busdev_runner.errors import UsageError
from busdev_runner.files import read_text

_DEPTH_LIMIT = 32


def read_yaml(path: Path, *, numbers: bool = True) -> object:
    """The file's one document; None if it is missing or empty.

    Without `numbers`, a number or a date stays the text that was typed, so `0010` and `3.10` mean what they say.
    """
    text = read_text(path)
    return _parse(text, str(path), numbers) if text else None


def _parse(text: str, source: str, numbers: bool) -> object:
    from ruamel.yaml import YAML, events
    from ruamel.yaml.constructor import DuplicateKeyError, SafeConstructor
    from ruamel.yaml.error import YAMLError

    class Constructor(SafeConstructor):
        """Ours to change: the base class is shared by every reader in the process."""

    for kind in () if numbers else ("int", "float", "timestamp"):
        Constructor.add_constructor(f"tag:yaml.org,2002:{kind}", SafeConstructor.construct_scalar)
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
        # A tab or a no-break space is the usual cause, and shows only when it is escaped.
        shown = "".join(f", in {line[:80]!r}" for line in text.splitlines()[mark.line :][:1]) if mark else ""
        raise UsageError(f"{where} is not valid YAML: {problem}{shown}", hint) from None
