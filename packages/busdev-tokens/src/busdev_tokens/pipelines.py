"""The two stored forms of a pipeline: a YAML file and a preference."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from busdev_tokens.errors import TokenError
from busdev_tokens.names import is_name, quoted, validate_token

MAX_STEPS = 10_000
_SHAPE = 'write a list with one token a line, such as "- work"'
_NOT_STRINGS = ("true", "false", "null")  # the only names that YAML reads as something else
# YAML reserves a leading @, but people write `- @commit`.
_BARE_BUILTIN = re.compile(r"(?<=[\s\[,])@[\w-]*")


def parse_yaml(text: str, source: str) -> tuple[str, ...]:
    """The tokens of a pipeline file."""
    # Most are as `dump_yaml` writes them, and loading the parser would be a sixth of the time of `list`.
    items = [line[2:] if line.startswith("- ") else "" for line in text.removesuffix("\n").split("\n")]
    if len(items) <= MAX_STEPS and all(is_name(item) and item not in _NOT_STRINGS for item in items):
        return tuple(items)
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        # Events, not a document: nesting and aliases are refused before anything is built from them.
        return tuple(_tokens(YAML(typ="safe").parse(_BARE_BUILTIN.sub(r'"\g<0>"', text)), source))
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{source}:{mark.line + 1}" if mark else source
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
        # A tab or a no-break space is the usual cause, and shows only when it is escaped.
        shown = "".join(f", in {quoted(line)}" for line in text.splitlines()[mark.line :][:1]) if mark else ""
        raise TokenError(f"{where} is not valid YAML: {problem}{shown}", _SHAPE) from None


def _tokens(stream: Iterator[Any], source: str) -> Iterator[str]:
    from ruamel.yaml import events

    lists = count = 0
    for event in stream:
        if not isinstance(event, events.NodeEvent):
            continue
        where = f"{source}:{event.start_mark.line + 1}"
        if isinstance(event, events.SequenceStartEvent) and not lists:
            lists = 1
            continue
        if not isinstance(event, events.ScalarEvent) or not lists:
            limit = "a pipeline is limited to one flat list of strings, with no mappings, nesting or aliases"
            raise TokenError(f"{where}: {limit}", _SHAPE)
        if event.tag not in (None, "tag:yaml.org,2002:str") or (not event.style and event.value in _NOT_STRINGS):
            raise TokenError(f"{where}: this item is not a string", "if it is the name of a step, put it in quotes")
        count += 1
        if count > MAX_STEPS:
            raise TokenError(f"{source} is over the limit of {MAX_STEPS:,} steps", "shorten it")
        yield _checked(event.value, where)
    if not lists:
        raise TokenError(f"{source} is empty", _SHAPE)


def parse_preference(value: object, source: str) -> tuple[str, ...]:
    """The tokens of a preference: an array of strings, or a string that holds one as JSON."""
    import json

    hint = "define it again with `bus-dev pipeline set prefs NAME TOKEN...`"
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            raise TokenError(f"{source} is not valid JSON", hint) from None
    if not isinstance(value, list | tuple) or not all(isinstance(token, str) for token in value):
        raise TokenError(f"{source} is not an array of strings", hint)
    return tuple(_checked(token, source) for token in value)


def _checked(token: str, where: str) -> str:
    try:
        validate_token(token)
    except TokenError as error:
        raise TokenError(f"{where}: {error}", error.hint) from None
    return token


def dump_yaml(tokens: Sequence[str]) -> str:
    """A pipeline file that every YAML reader, of version 1.1 too, takes for a list of strings."""
    special = {*_NOT_STRINGS, "yes", "no", "on", "off", "y", "n"}
    return "".join(f'- "{token}"\n' if token[0] == "@" or token in special else f"- {token}\n" for token in tokens)
