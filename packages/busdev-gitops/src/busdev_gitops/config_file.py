"""Reading the `[core]` section of a git config file, for the times when git must not run."""

import os
import re
from pathlib import Path

_SECTION = re.compile(r"^[ \t]*\[(.*?)\]", re.MULTILINE)
_SETTING = re.compile(r'^[ \t]*([\w-]+)[ \t]*(?:=((?:"(?:\\.|[^"\\\n])*"|\\.|[^#;"\\\n])*))?', re.MULTILINE)
_QUOTING = re.compile(r'\\(.)|"')
_ESCAPES = {"n": "\n", "t": "\t"}


def core_settings(path: Path) -> dict[str, str]:
    """Return the `core.*` values of one file by their lower-case names. Includes are not followed."""
    if not path.is_file():
        return {}
    _, *parts = _SECTION.split(os.fsdecode(path.read_bytes()).removeprefix("\ufeff"))
    core = "\n".join(body for name, body in zip(parts[::2], parts[1::2], strict=True) if name.lower() == "core")
    return {found[1].lower(): "true" if found[2] is None else _unquote(found[2]) for found in _SETTING.finditer(core)}


def is_true(value: str) -> bool:
    """Read a boolean as git spells it."""
    return value.lower() in ("true", "yes", "on", "1")


def _unquote(value: str) -> str:
    return _QUOTING.sub(lambda found: _ESCAPES.get(found[1], found[1] or ""), value.strip())
