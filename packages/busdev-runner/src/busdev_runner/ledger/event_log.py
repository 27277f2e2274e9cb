"""A run's events, one JSON line each. A file can be followed as it grows, and costs no transaction an event."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields
from pathlib import Path

from busdev_runner import events

FILE = "events.ndjson"
_VERSION = 1
# Each stored kind, with the stored names of its fields in order. Programs' raw output has files of its own.
_KINDS: dict[str, tuple[type[events.Event], tuple[str, ...]]] = {
    "note": (events.Note, ("text",)),
    "detail": (events.Detail, ("text",)),
    "printed": (events.Printed, ("text",)),
    "warned": (events.Warned, ("text", "hint")),
    "failed": (events.Failed, ("text", "hint")),
    "waiting": (events.Waiting, ("text", "hint")),
    "step_started": (events.StepStarted, ("step",)),
    "step_ended": (events.StepEnded, ("step", "status")),
    "agent_started": (events.AgentStarted, ("step", "executor", "runtime", "model")),
    "agent_said": (events.AgentSaid, ("text",)),
    "tool_used": (events.ToolUsed, ("tool", "summary")),
    "agent_ended": (events.AgentEnded, ("step", "status")),
    "check_started": (events.CheckStarted, ("command",)),
    "check_ended": (events.CheckEnded, ("command", "problem", "shown")),
    "check_failed": (events.CheckFailed, ("command", "text")),
    "phase_started": (events.PhaseStarted, ("name", "announced")),
    "phase_ended": (events.PhaseEnded, ("name",)),
    "committed": (events.Committed, ("commit", "subject", "submodule", "is_result")),
    "state_entered": (events.StateEntered, ("flow", "state", "state_kind")),
    "state_left": (events.StateLeft, ("flow", "state", "outcome")),
    "run_ended": (events.RunEnded, ("run", "status", "summary")),
}
_NAMES = {kind: name for name, (kind, _) in _KINDS.items()}


def encode_event(event: events.Event, at: float) -> dict[str, object] | None:
    """None for an event that is not stored."""
    if (name := _NAMES.get(type(event))) is None:
        return None
    values = [getattr(event, one.name) for one in fields(event) if not one.kw_only]
    line = {"version": _VERSION, "at": at, "kind": name, "jobs": event.jobs}
    return line | dict(zip(_KINDS[name][1], values, strict=True))


def append_event(path: Path, event: events.Event, at: float) -> None:
    if (line := encode_event(event, at)) is None:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    # One write a line, so that the lines of parallel jobs do not mix.
    with path.open("ab", buffering=0) as file:
        file.write(json.dumps(line).encode() + b"\n")


def read_events(path: Path) -> Iterator[tuple[float, events.Event]]:
    """Each event with its time. It skips a line that a kill cut short, and what a newer release wrote."""
    with suppress(FileNotFoundError), path.open("rb") as file:
        for text in file:
            if found := decode_event(text):
                yield found


def decode_event(text: bytes) -> tuple[float, events.Event] | None:
    with suppress(ValueError, KeyError, TypeError):
        line = json.loads(text)
        kind, names = _KINDS[line["kind"]]
        if line["version"] == _VERSION:
            return line["at"], kind(*(line[name] for name in names), jobs=tuple(line["jobs"]))
    return None
