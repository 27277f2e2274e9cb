"""Small resumable state machines. What a state does is the caller's business."""

from busdev_flow.diagram import mermaid
from busdev_flow.engine import (
    Checkpoint,
    Policy,
    Result,
    advance,
    failed_review,
    maker_of,
    overrule,
    reopen,
    revise,
    start,
)
from busdev_flow.errors import FlowError
from busdev_flow.schema import ENDINGS, Flow, Save, State, load_flow
from busdev_flow.validation import problems
from busdev_flow.variables import as_text, command_line, fill, words_of

__all__ = [
    "ENDINGS",
    "Checkpoint",
    "Flow",
    "FlowError",
    "Policy",
    "Result",
    "Save",
    "State",
    "advance",
    "as_text",
    "command_line",
    "failed_review",
    "fill",
    "load_flow",
    "maker_of",
    "mermaid",
    "overrule",
    "problems",
    "reopen",
    "revise",
    "start",
    "words_of",
]
