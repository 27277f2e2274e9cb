"""The prompts of the built-in flows' states."""

import json
from collections.abc import Callable, Mapping

from busdev_prompts.builtin import assembled, finished
from busdev_prompts.rendering import bounded, enclosed, placeholders, quoted
from busdev_prompts.schemas import tasks_object

FLOW_PROMPTS = (
    "assess",
    "criteria",
    "decompose",
    "design",
    "discovery",
    "draft",
    "fix",
    "implement",
    "learnings",
    "resolve",
    "review",
    "sync-docs",
)
# Material that someone else wrote: its title in the prompt, and its limit in bytes.
_QUOTED = {
    "FEATURE": ("The feature", 32_000),
    "HANDOFF": ("Hand-off", 6_000),
    "CHANGE": ("The change", 64_000),
    "EVIDENCE": ("The evidence", 6_000),
    "SETUP_CHANGES": ("Build and test set-up that the change touches", 4_000),
    "SCRIPTS": ("The script actions that a proof may name", 4_000),
    "KNOWN_FAILURES": ("Known failures", 6_000),
    "FINISHED": ("The finished tasks", 32_000),
}
# Material that the agent is to follow, which its template introduces. A request may have revisions after it.
_REQUEST_BYTES = 64_000
_ENCLOSED = {"TASK": 48_000, "SCHEMA": 16_000}
# What is true of one run. It comes with the variables, and what is not given goes unsaid.
_FACTS = {"CHECKS", "CHECKED", "HOSTS", "KNOWN_FAILURES", "START"}


def flow_prompt(name: str, variables: Mapping[str, str], material: Callable[[str], str]) -> str:
    """Return one of `FLOW_PROMPTS`. `material` is asked for each other placeholder that it has, and may give ""."""
    template = assembled(f"flow/{name}")
    values = dict(variables)
    # The evidence comes last, since it runs tests, after which the files have to be listed again.
    for key in sorted(placeholders(template) - values.keys() - _FACTS, key=lambda key: key == "EVIDENCE"):
        values[key] = material(key)
    return finished(template, {key: _shown(key, text) for key, text in values.items()}, name)


def _shown(key: str, text: str) -> str:
    if not text.strip():
        return text
    if key == "SCHEMA" and (schema := tasks_object(text)):
        text = json.dumps(schema)
    if key == "GOAL":
        return bounded(text, _REQUEST_BYTES).rstrip("\n")
    if key in _ENCLOSED:
        return enclosed(bounded(text, _ENCLOSED[key])).rstrip("\n")
    if key in _QUOTED:
        title, limit = _QUOTED[key]
        return quoted(title, bounded(text, limit)).rstrip("\n")
    return text
