"""`{{name}}` in a flow's text. Values are always text, and are never read for placeholders themselves."""

import json
import re
import shlex
from collections.abc import Mapping

from busdev_flow.errors import FlowError

_PLACEHOLDER = re.compile(r"\{\{\s*([^{}]*?)\s*\}\}")


def names_in(text: str) -> list[str]:
    return _PLACEHOLDER.findall(text)


def as_text(value: object) -> str:
    """A YAML or JSON value as a variable holds it: `true`, `3`, or the string itself."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def fill(text: str, values: Mapping[str, str]) -> str:
    """`text` with its placeholders replaced."""
    if unset := [name for name in names_in(text) if name not in values]:
        raise FlowError(f'the variable "{unset[0]}" has no value yet', "give it a default under `vars`")
    return _PLACEHOLDER.sub(lambda found: values[found[1]], text)


def words_of(line: str) -> list[str]:
    """The words of a `run` line, with their placeholders still in them."""
    return shlex.split(_PLACEHOLDER.sub(lambda found: "{{" + found[1] + "}}", line))


def command_line(line: str, values: Mapping[str, str]) -> list[str]:
    """The words of a `run` line. It is split first, so a value stays one word whatever it holds."""
    return [fill(word, values) for word in words_of(line)]
