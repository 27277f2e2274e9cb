"""Reading a runtime's settings. A file that is missing or broken says nothing: the runtime itself reports that."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ..values import Json

_STRING = r'("(?:[^"\\]|\\.)*")'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*[}}\]])")
_ASSIGNMENT = re.compile(r"""^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|([^#\n]*))""", re.M)
# `$NAME`, `${NAME}` and OpenCode's `{env:NAME}`.
_VARIABLE = re.compile(r"(?:\$\{?|\{env:)([A-Za-z_]\w*)")
_VARIABLE_SETTING = re.compile(r"env|env_?key|\w+_key_env|\w+_env_var", re.IGNORECASE)


def home_of(env: Mapping[str, str]) -> Path:
    return Path(env.get("HOME") or "/nonexistent")


def home_folder(env: Mapping[str, str], variable: str, default: str) -> Path:
    """Give the folder that `variable` names, or else `default` in the home."""
    return Path(env.get(variable) or home_of(env) / default)


def path_of(name: str, env: Mapping[str, str], base: Path = Path()) -> Path:
    """Read a path as a shell would. A variable that is not set is left in it."""
    name = re.sub(r"^~(?=/|$)", "$HOME", name)
    name = re.sub(r"\$\{?(\w+)\}?", lambda found: env.get(found[1], found[0]), name)
    return Path(os.path.normpath(base / name))


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
    except (OSError, ValueError):
        return ""


def read_settings(path: Path) -> Json:
    """Read TOML, or JSON that may have comments and trailing commas."""
    content = read_text(path)
    try:
        found = _parse_toml(content) if path.suffix == ".toml" else _parse_json(content)
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


def _parse_toml(content: str) -> object:
    import tomllib

    return tomllib.loads(content)


def _parse_json(content: str) -> object:
    try:
        return json.loads(content)
    except ValueError:
        return json.loads(_TRAILING_COMMA.sub(r"\1", _COMMENT.sub(r"\1", content)))


def read_variables(path: Path) -> dict[str, str]:
    """Read a `.env` file."""
    return {
        name: double or single or bare.strip() for name, double, single, bare in _ASSIGNMENT.findall(read_text(path))
    }


def table(settings: Any, *keys: str) -> Json:
    """Give the mapping under these keys; an empty one if there is none."""
    for key in keys:
        settings = settings.get(key) if isinstance(settings, dict) else None
    return settings if isinstance(settings, dict) else {}


def variables_in(settings: Json) -> dict[str, str]:
    """Give the variables that a settings file sets under `env`."""
    return {name: str(value) for name, value in table(settings, "env").items()}


def entries(value: object, key: str = "") -> Iterator[tuple[str, str]]:
    """Yield every text in the settings, with the nearest key above it."""
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from entries(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from entries(item, key)


def named_variables(settings: object) -> Iterator[str]:
    """Yield the variables that these settings take a value from."""
    for key, value in entries(settings):
        yield from _VARIABLE.findall(value)
        if _VARIABLE_SETTING.fullmatch(key) and value.isidentifier():
            yield value


def named_urls(settings: object, env: Mapping[str, str]) -> Iterator[str]:
    """Yield the base URLs in these settings."""
    for key, value in entries(settings):
        if re.search(r"base_?url$|^endpoint$|^api$", key, re.IGNORECASE):
            yield re.sub(rf"{_VARIABLE.pattern}\}}?", lambda found: env.get(found[1], ""), value)


def is_on(env: Mapping[str, str], name: str) -> bool:
    return env.get(name, "").strip().lower() in ("1", "true", "yes", "on")
