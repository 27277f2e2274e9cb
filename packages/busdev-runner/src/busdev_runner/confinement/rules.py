"""A module's settings and definitions in `.bus`, which no confined process may change."""

from __future__ import annotations

from itertools import pairwise
from pathlib import Path

RULES = (".bus/dev", ".bus/dev.yml")


def is_rule(path: Path) -> bool:
    """Whether it is a `.bus` folder, or is among the settings and definitions in one."""
    return path.name == ".bus" or any(f"{outer}/{inner}" in RULES for outer, inner in pairwise(path.parts))
