from .errors import TaskError as TaskError
from .evidence.exam import Exam as Exam, split_exam as split_exam
from .evidence.suppressions import doubts_about as doubts_about
from .evidence.verdicts import (
    Verdict as Verdict,
    evidence_of as evidence_of,
    proofs_of as proofs_of,
    standing_evidence as standing_evidence,
    start_of as start_of,
    verdict_of as verdict_of,
    verdict_problem as verdict_problem,
    verify as verify,
)
from .evidence.weighing import (
    ByName as ByName,
    Evidence as Evidence,
    is_linter as is_linter,
    needs_no_proof as needs_no_proof,
    requiring_proof as requiring_proof,
    weigh_evidence as weigh_evidence,
)
from .files.criteria import criteria_of as criteria_of
from .files.document import Document as Document
from .files.entry import Entry as Entry
from .files.project import Project as Project
from .files.rules import Kind as Kind, known_status as known_status
from .files.store import Actor as Actor, Changes as Changes, Repository as Repository, Store as Store
from .lifecycle.advancing import follow_review as follow_review, settle as settle
from .lifecycle.batch import batch_schema as batch_schema, check_batch as check_batch, create_batch as create_batch
from .lifecycle.create import (
    create_feature as create_feature,
    create_milestone as create_milestone,
    create_task as create_task,
    renumber as renumber,
)
from .lifecycle.driver import (
    Board as Board,
    Card as Card,
    Decision as Decision,
    decide as decide,
    read_board as read_board,
)
from .lifecycle.edits import (
    record_review as record_review,
    record_solution as record_solution,
    record_verdict as record_verdict,
    relink as relink,
    write_section as write_section,
)
from .lifecycle.findings import Report as Report, check as check
from .lifecycle.phases import Step as Step, milestone_status as milestone_status, next_step as next_step
from .lifecycle.sdlc import read_sdlc_board as read_sdlc_board, read_sdlc_checks as read_sdlc_checks
from .lifecycle.transitions import move_start as move_start, transition as transition, withdraw as withdraw
from .plan import (
    lacks_checkboxes as lacks_checkboxes,
    plan_items as plan_items,
    prune_checked as prune_checked,
    require_readable as require_readable,
    restore_checked as restore_checked,
    unchecked_again as unchecked_again,
)
