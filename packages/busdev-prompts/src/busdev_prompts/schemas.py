"""The JSON Schemas of the answers that the flows' prompts ask for."""

import json
from collections.abc import Callable
from typing import Any

_TEXT = {"type": "string"}
_YES_OR_NO = {"type": "boolean"}
_RESULT = {"type": "string", "enum": ["pass", "fail"]}
_TEST = {"type": "object", "properties": {"path": _TEXT, "content": _TEXT}, "required": ["path", "content"]}
_FINDING = {
    "type": "object",
    "properties": {"blocking": _YES_OR_NO, "file": _TEXT, "line": {"type": "integer"}, "text": _TEXT, "test": _TEST},
    "required": ["blocking", "text"],
}
# Markdown will do too, though it can bring no test.
_FINDINGS = {"anyOf": [{"type": "array", "items": _FINDING}, _TEXT]}
_FIELDS: dict[str, dict[str, Any]] = {
    "assess": {"result": _RESULT, "findings": _TEXT},
    "criteria": {"goal": _TEXT, "scope": _TEXT, "criteria": _TEXT},
    "discovery": {"title": _TEXT, "summary": _TEXT, "needs_design": _YES_OR_NO, "small": _YES_OR_NO},
    "draft": {"background": _TEXT, "criteria": _TEXT, "design": _TEXT, "plan": _TEXT},
    "review": {"result": _RESULT, "findings": _FINDINGS, "message": _TEXT},
}


def answer_schema(name: str, material: Callable[[str], str]) -> dict[str, Any] | None:
    """Return the schema of the answer to one of `FLOW_PROMPTS`; None if that is not JSON. `material` is as there."""
    if name == "decompose":
        return tasks_object(material("SCHEMA"))
    return _object(_FIELDS[name]) if name in _FIELDS else None


def tasks_object(list_schema: str) -> dict[str, Any] | None:
    """Turn the schema of a list of tasks into that of `{"tasks": [...]}`; None if the text is no such schema."""
    try:
        tasks = json.loads(list_schema)
    except ValueError:
        return None
    if not isinstance(tasks, dict) or tasks.get("type") != "array":
        return None
    # References are to the top of the schema. Claude's validator knows no dialect but its own.
    tasks.pop("$schema", None)
    definitions = {"$defs": tasks.pop("$defs")} if "$defs" in tasks else {}
    return _object({"tasks": tasks}) | definitions


def _object(fields: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": list(fields)}
