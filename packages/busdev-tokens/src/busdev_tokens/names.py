"""The grammar of names and tokens."""

import re

from busdev_tokens.builtin import BUILTIN_PIPELINES, OPERATIONS
from busdev_tokens.errors import TokenError

MAX_NAME = 200  # with a suffix, it must fit in a file name
GRAMMAR = "a name starts with a lower-case letter and has only a-z, 0-9, - and _"
_NAME = re.compile(r"[a-z][a-z0-9_-]*")


def is_name(text: str) -> bool:
    """Whether the text follows the grammar of names. It may still be reserved."""
    return len(text) <= MAX_NAME and _NAME.fullmatch(text) is not None


def quoted(text: str) -> str:
    """The text for a message: in quotes, on one line, and cut if it is long."""
    shown = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text[:80])
    return f'"{shown}..."' if len(text) > 80 else f'"{shown}"'


def validate_name(name: str) -> None:
    """Raise TokenError unless a user may give this name to a pipeline, prompt or script."""
    if len(name) > MAX_NAME:
        raise TokenError(f"{quoted(name)} is longer than the limit of {MAX_NAME} characters", "choose a shorter name")
    if not is_name(name):
        raise TokenError(f"{quoted(name)} is not a valid name", GRAMMAR)
    if name in OPERATIONS:
        raise TokenError(f'"{name}" is reserved for a built-in operation', f'choose another name, such as "my-{name}"')


def validate_token(token: str) -> None:
    """Raise TokenError unless the token is a name, or `@` and the name of a built-in."""
    if token.startswith("@"):
        if token[1:] not in OPERATIONS and token[1:] not in BUILTIN_PIPELINES:
            known = ", ".join([*OPERATIONS, *BUILTIN_PIPELINES])
            raise TokenError(f"{quoted(token)} is not a built-in step or pipeline", f"@ goes before one of {known}")
    elif not is_name(token):
        raise TokenError(f"{quoted(token)} is not a valid token", f"give one token an item; {GRAMMAR}")
