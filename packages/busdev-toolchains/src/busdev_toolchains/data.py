"""A project's YAML and TOML files, in which any value may have an unexpected type."""

import json
from pathlib import Path
from typing import Any

from busdev_toolchains.errors import ToolchainError
from busdev_toolchains.files import read_config

_HINT = "fix it, then try again"


def read_yaml(root: Path, *names: str) -> dict[Any, Any]:
    """Return the table in the first of these files that exists."""
    name = next((name for name in names if (root / name).is_file()), None)
    if name is None:
        return {}
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    text = read_config(root, name)
    try:
        # This loader leaves a tag that it does not know, such as GitLab's !reference, as data.
        return table(YAML(typ="rt").load(text))
    except (YAMLError, ValueError, RecursionError) as error:
        raise ToolchainError(f"{name} is not valid YAML", hint=_HINT) from error


def read_toml(root: Path, name: str) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(read_config(root, name))
    except tomllib.TOMLDecodeError as error:
        raise ToolchainError(f"{name} is not valid TOML: {error}", hint=_HINT) from error


def toml_or_nothing(text: str) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return {}


def toml_text(settings: dict[str, Any]) -> str:
    return "".join(f"{_inline(key)} = {_inline(value)}\n" for key, value in settings.items())


def _inline(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_inline(key)} = {_inline(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_inline, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)


def table(value: object, *keys: str) -> dict[Any, Any]:
    """Return the table that these keys lead to, or an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def tables(value: object) -> list[dict[Any, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def strings(value: object, depth: int = 3) -> list[str]:
    """Return a text, or those in nested lists."""
    if isinstance(value, list) and depth:
        return [text for each in value for text in strings(each, depth - 1)]
    return [str(value)] if isinstance(value, str | int) else []
