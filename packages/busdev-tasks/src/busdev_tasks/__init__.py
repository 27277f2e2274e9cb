"""What is to be done: plan items, tasks, features and milestones, and the rules that bind them."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from busdev_tasks.advancing import follow_review, settle
    from busdev_tasks.batch import batch_schema, check_batch, create_batch
    from busdev_tasks.create import create_feature, create_milestone, create_task, renumber
    from busdev_tasks.criteria import criteria_of
    from busdev_tasks.document import Document
    from busdev_tasks.driver import Board, Card, Decision, decide, read_board
    from busdev_tasks.edits import record_review, record_solution, record_verdict, relink, write_section
    from busdev_tasks.entry import Entry
    from busdev_tasks.errors import TaskError
    from busdev_tasks.evidence import Evidence, requiring_proof, weigh_evidence
    from busdev_tasks.exam import split_exam
    from busdev_tasks.findings import Report, check
    from busdev_tasks.phases import Step, milestone_status, next_step
    from busdev_tasks.plan import (
        lacks_checkboxes,
        plan_items,
        prune_checked,
        require_readable,
        restore_checked,
        unchecked_again,
    )
    from busdev_tasks.project import Project
    from busdev_tasks.rules import Kind, known_status
    from busdev_tasks.sdlc import read_sdlc_board, read_sdlc_checks
    from busdev_tasks.store import Actor, Changes, Repository, Store
    from busdev_tasks.suppressions import doubts_about
    from busdev_tasks.transitions import move_start, transition, withdraw
    from busdev_tasks.verdicts import Verdict, evidence_of, proofs_of, start_of, verdict_of, verdict_problem, verify

__all__ = [
    "Actor",
    "Board",
    "Card",
    "Changes",
    "Decision",
    "Document",
    "Entry",
    "Evidence",
    "Kind",
    "Project",
    "Report",
    "Repository",
    "Step",
    "Store",
    "TaskError",
    "Verdict",
    "batch_schema",
    "check",
    "check_batch",
    "create_batch",
    "create_feature",
    "create_milestone",
    "create_task",
    "criteria_of",
    "decide",
    "doubts_about",
    "evidence_of",
    "follow_review",
    "known_status",
    "lacks_checkboxes",
    "milestone_status",
    "move_start",
    "next_step",
    "plan_items",
    "proofs_of",
    "prune_checked",
    "read_board",
    "read_sdlc_board",
    "read_sdlc_checks",
    "record_review",
    "record_solution",
    "record_verdict",
    "relink",
    "renumber",
    "require_readable",
    "requiring_proof",
    "restore_checked",
    "settle",
    "split_exam",
    "start_of",
    "transition",
    "unchecked_again",
    "verdict_of",
    "verdict_problem",
    "verify",
    "weigh_evidence",
    "withdraw",
    "write_section",
]
# Each is loaded when it is first used, so that a command imports only what it needs.
_HOMES = {
    "advancing": ("follow_review", "settle"),
    "batch": ("batch_schema", "check_batch", "create_batch"),
    "create": ("create_feature", "create_milestone", "create_task", "renumber"),
    "criteria": ("criteria_of",),
    "document": ("Document",),
    "driver": ("Board", "Card", "Decision", "decide", "read_board"),
    "edits": ("record_review", "record_solution", "record_verdict", "relink", "write_section"),
    "entry": ("Entry",),
    "errors": ("TaskError",),
    "evidence": ("Evidence", "requiring_proof", "weigh_evidence"),
    "exam": ("split_exam",),
    "findings": ("Report", "check"),
    "phases": ("Step", "milestone_status", "next_step"),
    "plan": (
        "lacks_checkboxes",
        "plan_items",
        "prune_checked",
        "require_readable",
        "restore_checked",
        "unchecked_again",
    ),
    "project": ("Project",),
    "rules": ("Kind", "known_status"),
    "sdlc": ("read_sdlc_board", "read_sdlc_checks"),
    "store": ("Actor", "Changes", "Repository", "Store"),
    "suppressions": ("doubts_about",),
    "transitions": ("move_start", "transition", "withdraw"),
    "verdicts": ("Verdict", "evidence_of", "proofs_of", "start_of", "verdict_of", "verdict_problem", "verify"),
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
