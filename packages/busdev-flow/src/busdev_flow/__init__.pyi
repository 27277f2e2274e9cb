from .diagram import mermaid as mermaid
from .engine import (
    Checkpoint as Checkpoint,
    Policy as Policy,
    Result as Result,
    advance as advance,
    failed_review as failed_review,
    maker_of as maker_of,
    overrule as overrule,
    reopen as reopen,
    revise as revise,
    start as start,
)
from .errors import FlowError as FlowError
from .schema import ENDINGS as ENDINGS, Flow as Flow, Save as Save, State as State, load_flow as load_flow
from .validation import problems as problems
from .variables import as_text as as_text, command_line as command_line, fill as fill, words_of as words_of
