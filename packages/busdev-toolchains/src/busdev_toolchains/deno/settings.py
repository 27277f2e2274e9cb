"""Reading deno.json, which may have comments and trailing commas."""

import json
import re
from pathlib import Path
from typing import Any

from busdev_toolchains.errors import ToolchainError
from busdev_toolchains.files import read_config

NAMES = ("deno.json", "deno.jsonc")
_STRING = r'("(?:\\.|[^"\\])*")'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?\*/", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*[\]}}])")


def parse(text: str) -> dict[str, Any]:
    plain = _LAST_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text))
    settings = json.loads(plain.strip() or "{}")
    return settings if isinstance(settings, dict) else {}


def tasks(root: Path) -> dict[str, list[str]]:
    """Each task's shell lines: a call of each task that it depends on, and then its own."""
    try:
        listed = parse(read_config(root, *NAMES)).get("tasks")
    except ValueError as error:
        raise ToolchainError(
            f"deno.json is not valid JSON: {error}", hint=f"fix it in {root}, then try again"
        ) from error
    return {name: _lines(task) for name, task in listed.items()} if isinstance(listed, dict) else {}


def _lines(task: object) -> list[str]:
    if not isinstance(task, dict):
        return [str(task)]
    needed = task.get("dependencies")
    calls = [f"deno task {name}" for name in needed] if isinstance(needed, list) else []
    return [*calls, str(task.get("command", ""))]
