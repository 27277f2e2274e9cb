"""The driver's waterfall: one pure function from the state of a project to the one thing to do."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal

from busdev_tasks.files.entry import Broken, Entry
from busdev_tasks.files.project import Project
from busdev_tasks.files.rules import MARKER, MAX_AGENT_TASKS, REVIEWS
from busdev_tasks.lifecycle.phases import Step, next_step

LOCK_MINUTES = 120
UNDER_WAY = ("implementation", *REVIEWS)
Tell = Literal["now", "idle", "never"]


@dataclass(frozen=True)
class Card:
    """A feature on the board. `directive` is the command that advances it; `skipped` says why it is skipped.

    `tell` is when a person should hear of that: `now`, once the driver is `idle`, or `never`.
    """

    id: str
    slug: str
    phase: str
    directive: str | None = None
    skipped: str | None = None
    tell: Tell = "idle"


@dataclass(frozen=True)
class Board:
    """The features, and for each milestone, in order, the ids of the features that a wave would start now."""

    cards: Sequence[Card]
    waves: Mapping[str, Sequence[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Decision:
    """`data` is the tick's output. `card` is the feature to advance, and `milestone` the one whose wave starts."""

    data: dict[str, object]
    card: Card | None = None
    milestone: str | None = None


def decide(
    board: Board, *, lock_age_mins: int | None = None, wait_reason: str | None = None, failed_checks: Sequence[str] = ()
) -> Decision:
    """The first of: waiting, quality_failing, feature_advanced, wave_started and idle."""
    if lock_age_mins is not None and lock_age_mins < LOCK_MINUTES:
        return Decision({"action": "waiting", "lock_age_mins": lock_age_mins})
    if wait_reason:
        return Decision({"action": "waiting", "reason": wait_reason})
    if failed_checks:
        return Decision({"action": "quality_failing", "failed_checks": list(failed_checks)})
    cards = sorted(board.cards, key=lambda card: card.slug)
    skipped = [{"slug": card.slug, "reason": card.skipped} for card in cards if card.skipped]
    extra = {"skipped": skipped} if skipped else {}
    if card := next((card for card in cards if card.directive and not card.skipped), None):
        data = {"action": "feature_advanced", "slug": card.slug, "phase": card.phase, "directive": card.directive}
        return Decision({**data, **extra}, card=card)
    if milestone := next((slug for slug, features in board.waves.items() if features), None):
        return Decision({"action": "wave_started", "milestone": milestone, **extra}, milestone=milestone)
    return Decision({"action": "idle", "reason": "no actionable work found", **extra})


def read_board(
    project: Project,
    *,
    holds: Mapping[str, str] | None = None,
    uncommitted: Collection[str] = (),
    also_needed: Mapping[str, Sequence[str]] | None = None,
) -> Board:
    """The board of our own files.

    `holds` maps the id of a paused or parked task or feature to the reason; `uncommitted` holds paths.
    `also_needed` maps the id of a feature to more paths that must be committed before its work can start.
    """
    cards = [Card(file.id, file.slug, "unknown", None, file.problem, "now") for file in project.broken("feature")]
    waves: dict[str, list[str]] = {milestone.id: [] for milestone in project.entries("milestone")}
    for feature in project.entries("feature"):
        step = next_step(project, feature)
        skip = None
        if step.phase in (*UNDER_WAY, "ready", "blocked"):
            needed = chain(_files_of(project, feature), (also_needed or {}).get(feature.id, ())) if uncommitted else ()
            skip = next(_skips(project, feature, step, holds or {}, (p for p in needed if p in uncommitted)), None)
        elif step.phase == "planned" and feature.parent in waves and _only_a_person_can_start(project, feature):
            skip = step.reason, "idle"
        command = f"bus-dev feature advance {feature.id}" if step.action else None
        cards.append(Card(feature.id, feature.slug, step.phase, command, *skip or ()))
        # A feature under way either has a directive, which comes before any wave, or is skipped and stops none.
        if step.phase == "ready" and not skip and feature.parent in waves:
            waves[feature.parent].append(feature.id)
    return Board(cards, waves)


def _files_of(project: Project, feature: Entry) -> Iterator[str]:
    """The paths of the files on which a feature's directive depends."""
    starting = feature.status == "backlog"
    for entry in (feature, *project.tasks_of(feature)):
        yield entry.path
        for link in entry.dependencies if entry.is_open and (starting or entry.kind == "task") else ():
            yield from (file.path for file in project.matches(entry.kind, link))
    yield from (file.path for file in project.matches("milestone", feature.parent) if starting)


def _only_a_person_can_start(project: Project, feature: Entry) -> bool:
    """Whether a planned feature waits for anything but features that may yet be done."""
    awaited = [project.matches("feature", link) for link in project.unmet(feature)]
    return not awaited or not all(files and isinstance(files[0], Entry) and files[0].is_open for files in awaited)


def _skips(
    project: Project, feature: Entry, step: Step, holds: Mapping[str, str], uncommitted: Iterable[str]
) -> Iterator[tuple[str, Tell]]:
    """The reasons to skip a feature, the most important first."""
    tasks = project.tasks_of(feature)
    left = [task for task in tasks if task.is_open]
    yield from ((f"held by task {task.id} ({MARKER})", "never") for task in left if task.is_marker)
    if feature.status == "blocked":
        yield "blocked", "idle"
    for entry in (feature, *left):
        if entry.id in holds:
            yield holds[entry.id], "now"
        if len(project.matches(entry.kind, entry.id)) > 1:
            yield f"more than one {entry.kind} has the id {entry.id}", "now"
    milestones = project.matches("milestone", feature.parent) if step.phase == "ready" and feature.parent else None
    if milestones == []:
        yield f'there is no milestone "{feature.parent}"', "now"
    yield from ((file.problem, "now") for file in milestones or () if isinstance(file, Broken))
    yield from ((f"{path} is not committed", "idle") for path in uncommitted)
    theirs = [task.id for task in tasks if task.filed_by_agent]
    if step.target in theirs[MAX_AGENT_TASKS:]:
        yield f"agents have filed more than {MAX_AGENT_TASKS} of its tasks; run or cancel task {step.target}", "now"
    if step.phase in UNDER_WAY and not step.action:
        # The driver may yet finish what they wait for, in another feature.
        waiting = feature.status == "active" and left and all(project.unmet(task) for task in left)
        yield step.reason, "idle" if waiting else "now"
