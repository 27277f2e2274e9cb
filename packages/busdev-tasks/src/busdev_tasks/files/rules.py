"""The three kinds of file, their statuses and what each status needs, as tables."""

import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from busdev_tasks.errors import TaskError

Kind = Literal["task", "feature", "milestone"]

CRITERIA = "Acceptance Criteria"
CLOSED = ("done", "cancelled")
PRIORITIES = ("P0", "P1", "P2", "P3")
MARKER = "skip:autonomous"
REVIEWS = {"review": "Review", "audit": "Audit", "qa": "QA"}
PASSED = ("pass", "waived")
MAX_FAILED_REVIEWS = 3
MAX_HOURS = 16
# Of a feature, the most that the driver runs: an agent that files one each time would never let it end.
MAX_AGENT_TASKS = 5


class Needs(NamedTuple):
    """What it takes to enter a status: sections with content, and conditions that `findings` tests."""

    sections: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ()


class Rules(NamedTuple):
    """One kind of file. `sections` maps each name, in order, to the comment that a new file has there."""

    file_name: re.Pattern[str]
    level: int
    sections: Mapping[str, str]
    moves: Mapping[str, tuple[str, ...]]
    needs: Mapping[str, Needs]


_SPECIFIED = ("Background", CRITERIA, "Design", "Plan")

RULES: Mapping[Kind, Rules] = {
    "task": Rules(
        file_name=re.compile(r"(?P<id>[0-9]{1,9})(?:_(?P<slug>.*)|-(?![0-9]{2}-)(?P<dashed>.*))?\.(?i:md)"),
        level=3,
        sections={
            "Background": "Why this work is needed.",
            "Requirements": "",
            CRITERIA: "One checklist item each, ending in its proof. verify: `test -k name`",
            "Q&A": "",
            "Design": "The approach, and what it touches.",
            "Plan": "The steps, in order.",
            "Solution": "",
            "Root Cause": "What is wrong, and the evidence.",
            "Testing": "",
            "Review": "",
            "References": "",
            "History": "",
            "Notes": "",
        },
        moves={
            "backlog": ("todo", "cancelled"),
            "todo": ("wip", "blocked", "cancelled"),
            "wip": ("testing", "blocked", "cancelled"),
            "testing": ("done", "wip", "blocked", "cancelled"),
            "blocked": ("todo", "wip", "testing", "cancelled"),
            "done": ("wip",),
            "cancelled": (),
        },
        needs={
            "todo": Needs(_SPECIFIED, ("questions",)),
            "wip": Needs(_SPECIFIED, ("questions", "dependencies")),
            "testing": Needs(("Solution",), ("location",)),
            "done": Needs(("Solution", "Testing", "Review"), ("verdict",)),
        },
    ),
    "feature": Rules(
        file_name=re.compile(r"(?P<id>[A-Z][0-9]{0,9}|[A-Za-z]+[0-9]{1,9})_(?P<slug>.+)\.(?i:md)"),
        level=2,
        sections={
            "Goal": "What a user can do once this is done.",
            "Scope": "What is in, and what is out.",
            CRITERIA: "Checklist items or Gherkin scenarios.",
            "Design": "",
            "Tasks": "",
            "Review": "",
            "Audit": "",
            "QA": "",
            "Notes": "",
            "History": "",
        },
        moves={
            "backlog": ("active", "blocked", "cancelled"),
            "active": ("verifying", "blocked", "cancelled"),
            "verifying": ("done", "active", "blocked", "cancelled"),
            "blocked": ("backlog", "active", "verifying", "cancelled"),
            "done": (),
            "cancelled": (),
        },
        needs={
            "active": Needs(("Goal", "Scope", CRITERIA)),
            "verifying": Needs((), ("tasks",)),
            "done": Needs((), ("tasks", "reviews")),
        },
    ),
    "milestone": Rules(
        file_name=re.compile(r"(?!(?i:readme|index)\.)(?P<id>[^.].*)\.(?i:md)"),
        level=2,
        sections={"Goal": "What is true once every feature is released."},
        moves={},
        needs={},
    ),
}

# Blocked is no way round a gate: leaving it for the status on the left also needs what the one on the right does.
IMPLIED = {"testing": "wip", "verifying": "active"}
WRITTEN_BY_US = ("History", "Tasks")


def required_sections(kind: Kind, status: str, template: str = "") -> tuple[str, ...]:
    """The sections that must have content to enter a status."""
    names = RULES[kind].needs.get(status, Needs()).sections
    return tuple("Root Cause" if name == "Design" and template == "issue" else name for name in names)


def known_status(kind: Kind, status: str) -> str:
    """A status as the tables spell it."""
    if status.strip().casefold() not in RULES[kind].moves:
        raise TaskError(f'"{status}" is not a {kind} status', f"use one of {', '.join(RULES[kind].moves)}", usage=True)
    return status.strip().casefold()
