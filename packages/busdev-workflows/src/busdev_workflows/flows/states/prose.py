"""An agent's JSON answer, as a person reads it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace

import busdev_flow as engine
from busdev_runner import Host
from busdev_runner.events import AgentSaid, Event, ToolUsed

_JSON = re.compile(r"(?:```\w*\s*)?\{\s*\".*", re.DOTALL)
# The tool through which Claude gives an answer that has a schema.
_ANSWER_TOOL = "StructuredOutput"


def without_json(host: Host) -> Host:
    """A host that shows what an agent says on its way to an answer, but not the answer's JSON."""

    def show(event: Event) -> None:
        if isinstance(event, AgentSaid):
            if talk := _JSON.sub("", event.text).rstrip():
                host.on_event(replace(event, text=talk))
        elif not (isinstance(event, ToolUsed) and event.tool == _ANSWER_TOOL):
            host.on_event(event)

    return replace(host, on_event=show)


def in_prose(flow: engine.Flow, label: str, fields: Mapping[str, object]) -> str:
    """The fields that a state saves, less those that only steer the flow, or that a later state shows."""
    saves, later = flow.states[label].save, "".join(state.ask or state.run or "" for state in flow.states.values())
    shown_later = {save.field for save in saves if save.var and f"{{{{{save.var}}}}}" in later}
    shown_later |= {save.field for save in saves if save.file and save.file in later}
    parts = {"pass": [f"{label}: passed"], "fail": [f"{label}: failed"]}.get(str(fields.get("result")).lower(), [])
    for name in dict.fromkeys(save.field for save in saves):
        if name and name != "result" and name not in shown_later and (text := _words(fields.get(name))):
            is_block = "\n" in text or text.startswith("- ")
            parts.append(name.replace("_", " ").capitalize() + (":\n" if is_block else ": ") + text)
    return "\n".join(parts).encode(errors="replace").decode()


def _words(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(f"- {text.removeprefix('- ')}" for text in map(_words, value) if text)
    if isinstance(value, dict):
        return _words(value.get("name") or value.get("title")) or ", ".join(filter(None, map(_words, value.values())))
    return "" if value is None or isinstance(value, bool) else str(value).strip()
