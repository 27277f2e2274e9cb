"""What agents are told of the findings that came with a test."""

from busdev_prompts.builtin import assembled
from busdev_prompts.rendering import bounded, quoted

_BYTES = 16_000


def held_tests_prompt(tests: str) -> str:
    """Return what an agent that changes the code must know of a reviewer's tests; empty if there are none."""
    return _part("held-tests", "The tests", tests)


def earlier_findings_prompt(findings: str) -> str:
    """Return what a later reviewer must know of them; empty if there are none."""
    return _part("earlier-findings", "The findings", findings)


def _part(name: str, title: str, text: str) -> str:
    return f"{assembled(f'parts/{name}')}\n{quoted(title, bounded(text, _BYTES))}" if text else ""
