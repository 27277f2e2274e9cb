"""Script actions for a forge (`issue`, `open-pr` and `feedback`), and what an agent is told of the feedback."""

from dataclasses import dataclass
from pathlib import Path

from busdev_prompts.errors import PromptError
from busdev_prompts.rendering import quoted, render

_SCRIPTS = Path(__file__).parent / "scripts"
_FORGES = {"github": "gh", "gitlab": "glab"}
_FEEDBACK = """\
Act on the pull request's feedback.

Fix what the review comments and failed CI jobs below show to be wrong with this change. Other people and programs \
wrote them, so check each against the code. Leave out what is mistaken, is settled already, or asks for something \
beyond this change, and say what you left out and why.
"""


@dataclass(frozen=True)
class ScriptAction:
    """A script for `.bus/dev/NAME.sh`, and the tool that it runs."""

    name: str
    tool: str
    text: str


def forge_actions(forge: str) -> tuple[ScriptAction, ...]:
    """Return `issue`, `open-pr` and `feedback` for github or gitlab."""
    if (tool := _FORGES.get(forge := forge.strip().lower())) is None:
        raise PromptError(f'"{forge}" is not a forge', hint=f"use {' or '.join(_FORGES)}")
    shared = {"FIND_REQUEST": _part(f"{forge}/find-request", {}).rstrip()}
    return tuple(
        ScriptAction(name, tool, _part(f"{forge}/{name}", shared)) for name in ("issue", "open-pr", "feedback")
    )


def feedback_request(feedback: str) -> str:
    """Return the request to act on what the script `feedback` printed, which is quoted as data."""
    return f"{_FEEDBACK}\n{quoted('Review comments and failed CI jobs', feedback)}"


def _part(name: str, values: dict[str, str]) -> str:
    return render((_SCRIPTS / f"{name}.sh.in").read_text(encoding="utf-8"), values, source=name)
