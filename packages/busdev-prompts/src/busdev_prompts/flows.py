"""The prompts of the built-in flows' states."""

import json
from collections.abc import Callable, Mapping

from busdev_prompts.builtin import assembled, finished
from busdev_prompts.rendering import bounded, placeholders, quoted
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
    "GOAL": ("What is wanted", 32_000),
    "TASK": ("The task", 48_000),
    "FEATURE": ("The feature", 32_000),
    "HANDOFF": ("Hand-off", 6_000),
    "CHANGE": ("The change", 64_000),
    "EVIDENCE": ("The evidence", 6_000),
    "SETUP_CHANGES": ("Build and test set-up that the change touches", 4_000),
    "SCRIPTS": ("The script actions that a proof may name", 4_000),
    "SCHEMA": ("The JSON Schema of your answer", 16_000),
    "FINISHED": ("The finished tasks", 32_000),
}


def flow_prompt(name: str, variables: Mapping[str, str], material: Callable[[str], str]) -> str:
    """Return one of `FLOW_PROMPTS`. `material` is asked for each other placeholder that it has, and may give ""."""
    template = assembled(f"flow/{name}")
    values = dict(variables)
    for key in placeholders(template) - values.keys():
        values[key] = material(key)
        if key == "SCHEMA" and (schema := tasks_object(values[key])):
            values[key] = json.dumps(schema)
        if key in _QUOTED and values[key].strip():
            title, limit = _QUOTED[key]
            values[key] = quoted(title, bounded(values[key], limit)).rstrip("\n")
    return finished(template, values, name)
