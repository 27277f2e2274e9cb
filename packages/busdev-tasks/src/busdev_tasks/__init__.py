"""What is to be done: plan items, tasks, features and milestones, and the rules that bind them."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from busdev_tasks.errors import TaskError
    from busdev_tasks.evidence.exam import split_exam
    from busdev_tasks.evidence.suppressions import doubts_about
    from busdev_tasks.evidence.verdicts import (
        Verdict,
        evidence_of,
        proofs_of,
        start_of,
        verdict_of,
        verdict_problem,
        verify,
    )
    from busdev_tasks.evidence.weighing import Evidence, requiring_proof, weigh_evidence
    from busdev_tasks.files.criteria import criteria_of
    from busdev_tasks.files.document import Document
    from busdev_tasks.files.entry import Entry
    from busdev_tasks.files.project import Project
    from busdev_tasks.files.rules import Kind, known_status
    from busdev_tasks.files.store import Actor, Changes, Repository, Store
    from busdev_tasks.lifecycle.advancing import follow_review, settle
    from busdev_tasks.lifecycle.batch import batch_schema, check_batch, create_batch
    from busdev_tasks.lifecycle.create import create_feature, create_milestone, create_task, renumber
    from busdev_tasks.lifecycle.driver import Board, Card, Decision, decide, read_board
    from busdev_tasks.lifecycle.edits import record_review, record_solution, record_verdict, relink, write_section
    from busdev_tasks.lifecycle.findings import Report, check
    from busdev_tasks.lifecycle.phases import Step, milestone_status, next_step
    from busdev_tasks.lifecycle.sdlc import read_sdlc_board, read_sdlc_checks
    from busdev_tasks.lifecycle.transitions import move_start, transition, withdraw
    from busdev_tasks.plan import (
        lacks_checkboxes,
        plan_items,
        prune_checked,
        require_readable,
        restore_checked,
        unchecked_again,
    )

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
    "lifecycle.advancing": ("follow_review", "settle"),
    "lifecycle.batch": ("batch_schema", "check_batch", "create_batch"),
    "lifecycle.create": ("create_feature", "create_milestone", "create_task", "renumber"),
    "files.criteria": ("criteria_of",),
    "files.document": ("Document",),
    "lifecycle.driver": ("Board", "Card", "Decision", "decide", "read_board"),
    "lifecycle.edits": ("record_review", "record_solution", "record_verdict", "relink", "write_section"),
    "files.entry": ("Entry",),
    "errors": ("TaskError",),
    "evidence.weighing": ("Evidence", "requiring_proof", "weigh_evidence"),
    "evidence.exam": ("split_exam",),
    "lifecycle.findings": ("Report", "check"),
    "lifecycle.phases": ("Step", "milestone_status", "next_step"),
    "plan": (
        "lacks_checkboxes",
        "plan_items",
        "prune_checked",
        "require_readable",
        "restore_checked",
        "unchecked_again",
    ),
    "files.project": ("Project",),
    "files.rules": ("Kind", "known_status"),
    "lifecycle.sdlc": ("read_sdlc_board", "read_sdlc_checks"),
    "files.store": ("Actor", "Changes", "Repository", "Store"),
    "evidence.suppressions": ("doubts_about",),
    "lifecycle.transitions": ("move_start", "transition", "withdraw"),
    "evidence.verdicts": ("Verdict", "evidence_of", "proofs_of", "start_of", "verdict_of", "verdict_problem", "verify"),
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
