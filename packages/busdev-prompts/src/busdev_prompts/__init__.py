"""What coding agents are told: prompts, scaffolds, the variable catalog and strict rendering."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from busdev_prompts.adopt import ScriptAction, adoptable, forge_actions, setup_action
    from busdev_prompts.answers import CommitAnswer, close_fence, commit_message_fault, parse_commit_answer, unfence
    from busdev_prompts.builtin import builtin_prompt, granted
    from busdev_prompts.catalog import uses_reference, variables
    from busdev_prompts.errors import PromptError
    from busdev_prompts.flows import FLOW_PROMPTS, flow_prompt
    from busdev_prompts.reference import Reference, fetch_reference
    from busdev_prompts.rendering import last_part, placeholders, quoted, render
    from busdev_prompts.scaffolding import LANGUAGES, scaffold
    from busdev_prompts.schemas import answer_schema
    from busdev_prompts.sessions import continued_prompt, handoff
    from busdev_prompts.triage import TriageContext, triage_context

__all__ = [
    "FLOW_PROMPTS",
    "LANGUAGES",
    "CommitAnswer",
    "PromptError",
    "Reference",
    "ScriptAction",
    "TriageContext",
    "adoptable",
    "answer_schema",
    "builtin_prompt",
    "close_fence",
    "commit_message_fault",
    "continued_prompt",
    "fetch_reference",
    "flow_prompt",
    "forge_actions",
    "granted",
    "handoff",
    "last_part",
    "parse_commit_answer",
    "placeholders",
    "quoted",
    "render",
    "scaffold",
    "setup_action",
    "triage_context",
    "unfence",
    "uses_reference",
    "variables",
]
# Each is loaded when it is first used, so that a command imports only what it needs.
_HOMES = {
    "adopt": ("ScriptAction", "adoptable", "forge_actions", "setup_action"),
    "answers": ("CommitAnswer", "close_fence", "commit_message_fault", "parse_commit_answer", "unfence"),
    "builtin": ("builtin_prompt", "granted"),
    "catalog": ("uses_reference", "variables"),
    "errors": ("PromptError",),
    "flows": ("FLOW_PROMPTS", "flow_prompt"),
    "reference": ("Reference", "fetch_reference"),
    "rendering": ("last_part", "placeholders", "quoted", "render"),
    "scaffolding": ("LANGUAGES", "scaffold"),
    "schemas": ("answer_schema",),
    "sessions": ("continued_prompt", "handoff"),
    "triage": ("TriageContext", "triage_context"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                globals()[name] = getattr(import_module(f"{__name__}.{home}"), name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
