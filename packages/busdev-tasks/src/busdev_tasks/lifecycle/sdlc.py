"""The board of a project that sdlc manages. Its files are only read."""

from pathlib import Path
from typing import Any

from busdev_tasks.errors import TaskError
from busdev_tasks.files.markdown import BOM
from busdev_tasks.files.reading import decode, load_mapping, read_bytes, text_of, texts_of
from busdev_tasks.files.rules import MARKER
from busdev_tasks.lifecycle.driver import UNDER_WAY, Board, Card, Tell

_CHECKS = ".sdlc/tools/quality-check/config.yaml"
_WAITING = ("planned", "ready")


def read_sdlc_board(root: str | Path) -> Board:
    """The board of `.sdlc/`. A manifest that cannot be read is skipped, and stops its milestone's wave."""
    root = Path(root)
    cards = {card.slug: card for card in (_card(root, path) for path in _manifests(root, "features"))}
    waves, unreadable = {}, []
    for path in _manifests(root, "milestones"):
        try:
            fields = _load(root, path)
        except TaskError as error:
            unreadable.append(Card(path.parent.name, path.parent.name, "unknown", skipped=str(error), tell="now"))
            continue
        members = [cards.get(slug, Card(slug, slug, "unknown")) for slug in texts_of(fields.get("features"))]
        left = [card for card in members if card.phase not in ("released", "archived")]
        if not (fields.get("released_at") or fields.get("skipped_at")) and all(c.phase in _WAITING for c in left):
            waves[text_of(fields.get("slug")) or path.parent.name] = [card.id for card in left if not card.skipped]
    return Board([*cards.values(), *unreadable], dict(sorted(waves.items())))


def read_sdlc_checks(root: str | Path) -> list[tuple[str, str]]:
    """The name and shell line of each quality check."""
    root = Path(root)
    checks = _load(root, root / _CHECKS).get("checks") or [] if (root / _CHECKS).exists() else []
    found = [(text_of(check.get("name")), text_of(check.get("script"))) for check in _mappings(checks)]
    if len(found) != len(checks) or not all(name and script for name, script in found):
        raise TaskError(f"{_CHECKS} has a check without a name or a script", "write `checks: [{name, script}]`")
    return found


def _card(root: Path, path: Path) -> Card:
    try:
        fields = _load(root, path)
    except TaskError as error:
        return Card(path.parent.name, path.parent.name, "unknown", skipped=str(error), tell="now")
    slug = text_of(fields.get("slug")) or path.parent.name
    archived = text_of(fields.get("archived")).casefold() in ("true", "yes", "on")
    phase = "archived" if archived else text_of(fields.get("phase")).casefold()
    if not phase:
        return Card(slug, slug, "unknown", skipped=f"{path.relative_to(root).as_posix()} has no phase", tell="now")
    directive = f"/sdlc-next {slug}" if phase in UNDER_WAY else None
    held, tell = _held(fields) if phase in (*UNDER_WAY, *_WAITING) else (None, "idle")
    return Card(slug, slug, phase, directive, held, tell)


def _held(fields: dict[str, Any]) -> tuple[str | None, Tell]:
    for task in _mappings(fields.get("tasks")):
        if MARKER in text_of(task.get("title")).casefold() and text_of(task.get("status")).casefold() != "completed":
            return f"held by an open task ({MARKER})", "never"
    flags = [text_of(comment.get("flag")).casefold() for comment in _mappings(fields.get("comments"))]
    if fields.get("blockers") or "blocker" in flags:
        return "blocked", "idle"
    return ("blocked by an open question", "now") if "question" in flags else (None, "idle")


def _manifests(root: Path, folder: str) -> list[Path]:
    return sorted((root / ".sdlc" / folder).glob("*/manifest.yaml"))


def _load(root: Path, path: Path) -> dict[str, Any]:
    label = path.relative_to(root).as_posix()
    return load_mapping(decode(read_bytes(path, label), label).removeprefix(BOM), label)[0]


def _mappings(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
