"""Script actions for a forge: `issue` and `open-pr`."""

from dataclasses import dataclass
from pathlib import Path

from busdev_prompts.errors import PromptError
from busdev_prompts.rendering import render

_SCRIPTS = Path(__file__).parent / "scripts"
_FORGES = {"github": "gh", "gitlab": "glab"}


@dataclass(frozen=True)
class ScriptAction:
    """A script for `.bus/dev/NAME.sh`, and the tool that it runs."""

    name: str
    tool: str
    text: str


def forge_actions(forge: str) -> tuple[ScriptAction, ...]:
    """Return `issue`, which prints an issue, and `open-pr`, which publishes a branch, for github or gitlab."""
    if (tool := _FORGES.get(forge := forge.strip().lower())) is None:
        raise PromptError(f'"{forge}" is not a forge', hint=f"use {' or '.join(_FORGES)}")
    return tuple(ScriptAction(name, tool, _part(f"{forge}/{name}")) for name in ("issue", "open-pr"))


def _part(name: str) -> str:
    return render((_SCRIPTS / f"{name}.sh.in").read_text(encoding="utf-8"), {}, source=name)
