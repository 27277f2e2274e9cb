"""What the built-in runtimes share."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path


def repeated(flag: str, values: Iterable[object]) -> list[str]:
    """Give `flag` once for each distinct value."""
    return [word for value in dict.fromkeys(map(str, values)) for word in (flag, value)]


def as_text(prompt: str) -> str:
    """Keep a prompt that starts with a slash from being run as a command."""
    return f"Task:\n{prompt}" if prompt.lstrip("\ufeff").lstrip().startswith("/") else prompt


def brings_in(memory: Path, instructions: Path) -> bool:
    """Tell whether a runtime's own memory file is a link to the instructions, or imports them."""
    try:
        imports = re.findall(r"^@(\S+)\s*$", memory.read_text(encoding="utf-8", errors="replace"), re.MULTILINE)
        return instructions.resolve() in {memory.resolve(), *((memory.parent / name).resolve() for name in imports)}
    except OSError:
        return False
