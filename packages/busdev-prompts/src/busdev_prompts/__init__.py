"""What coding agents are told: prompts, scaffolds, the variable catalog and strict rendering."""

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
