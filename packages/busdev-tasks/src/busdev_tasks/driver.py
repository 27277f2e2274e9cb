"""The driver's waterfall: one pure function from the state of a project to the one thing to do."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from busdev_tasks.entry import Entry
from busdev_tasks.phases import next_step
from busdev_tasks.project import Project
from busdev_tasks.rules import MARKER, MAX_FAILED_REVIEWS, REVIEWS

LOCK_MINUTES = 120
UNDER_WAY = ("implementation", *REVIEWS)


@dataclass(frozen=True)
class Card:
    """A feature on the board. `directive` is the command that advances it; `skipped` says why it is passed over."""

    id: str
    slug: str
    phase: str
    directive: str | None = None
    skipped: str | None = None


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


def read_board(project: Project, *, holds: Mapping[str, str] | None = None, uncommitted: Collection[str] = ()) -> Board:
    """The board of our own files.

    `holds` maps the id of a paused or parked task or feature to the reason; `uncommitted` holds paths.
    """
    cards = [Card(file.id, file.slug, "unknown", skipped=file.problem) for file in project.broken("feature")]
    waves: dict[str, list[str]] = {m.id: [] for m in project.entries("milestone") if m.path not in uncommitted}
    busy = set()
    for feature in project.entries("feature"):
        step = next_step(project, feature)
        under_way = step.phase in UNDER_WAY
        in_play = under_way or step.phase in ("ready", "blocked")
        held = _held(project, feature, holds or {}, uncommitted) if in_play else None
        stalled = step.reason if under_way and not step.action else None
        command = f"bus-dev feature advance {feature.id}" if step.action else None
        cards.append(Card(feature.id, feature.slug, step.phase, command, held or stalled))
        if under_way and not held:  # One that is held must not starve the rest of its milestone.
            busy.add(feature.parent)
        elif step.phase == "ready" and not held and feature.parent in waves:
            waves[feature.parent].append(feature.id)
    return Board(cards, {slug: [] if slug in busy else ids for slug, ids in waves.items()})


def _held(project: Project, feature: Entry, holds: Mapping[str, str], uncommitted: Collection[str]) -> str | None:
    tasks = project.tasks_of(feature)
    left = [task for task in tasks if task.is_open]
    if marker := next((task for task in left if task.is_marker), None):
        return f"held by task {marker.id} ({MARKER})"
    if feature.status == "blocked":
        return "blocked"
    if "fail" in feature.reviews and feature.failed_reviews >= MAX_FAILED_REVIEWS:
        return next_step(project, feature).reason
    for entry in (feature, *left):
        if entry.id in holds:
            return holds[entry.id]
        if len(project.matches(entry.kind, entry.id)) > 1:
            return f"more than one {entry.kind} has the id {entry.id}"
    return next((f"{entry.path} is not committed" for entry in (feature, *tasks) if entry.path in uncommitted), None)
