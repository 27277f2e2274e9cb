from .answers import (
    CommitAnswer as CommitAnswer,
    close_fence as close_fence,
    commit_message_fault as commit_message_fault,
    parse_commit_answer as parse_commit_answer,
    unfence as unfence,
)
from .builtin import builtin_prompt as builtin_prompt, granted as granted
from .catalog import uses_reference as uses_reference, variables as variables
from .errors import PromptError as PromptError
from .findings import earlier_findings_prompt as earlier_findings_prompt, held_tests_prompt as held_tests_prompt
from .flows import FLOW_PROMPTS as FLOW_PROMPTS, flow_prompt as flow_prompt
from .forges import ScriptAction as ScriptAction, feedback_request as feedback_request, forge_actions as forge_actions
from .given import attached as attached, handed_over as handed_over
from .questions import AgentQuestion as AgentQuestion, question_in as question_in
from .reference import Reference as Reference, fetch_reference as fetch_reference
from .rendering import (
    bounded as bounded,
    last_part as last_part,
    placeholders as placeholders,
    quoted as quoted,
    render as render,
)
from .scaffolding import LANGUAGES as LANGUAGES, scaffold as scaffold
from .schemas import answer_schema as answer_schema
from .sessions import continued_prompt as continued_prompt, handoff as handoff
from .skills import skill_files as skill_files
from .triage import TriageContext as TriageContext, triage_context as triage_context
