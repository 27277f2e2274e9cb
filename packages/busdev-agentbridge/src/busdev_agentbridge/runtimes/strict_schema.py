"""OpenAI's strict form of a JSON Schema, in which every object is closed and every property is required."""

from __future__ import annotations

import json
from typing import Any

from ..values import Json

_KEPT = ("type", "enum", "description", "$ref")


class _Open(Exception):
    """The schema allows values that the strict form cannot describe."""


def strict(schema: Json) -> Json | None:
    """Give the strict form, where an optional property may be null instead; None if there is none."""
    try:
        return _strict(schema)
    except _Open:
        return None


def without_nulls(answer: str) -> str:
    """Take out of an answer the nulls that stand for properties left out."""
    try:
        value = json.loads(answer, object_hook=lambda found: {key: v for key, v in found.items() if v is not None})
        return json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()
    except (ValueError, RecursionError):
        return answer


def _strict(schema: Any) -> Json:
    if not isinstance(schema, dict) or not schema.keys() & {"type", "$ref", "anyOf"}:
        raise _Open
    result = {"$ref": schema["$ref"]} if "$ref" in schema else {key: schema[key] for key in _KEPT if key in schema}
    if "$defs" in schema:
        result["$defs"] = {name: _strict(part) for name, part in schema["$defs"].items()}
    if "anyOf" in schema:
        result["anyOf"] = [_strict(part) for part in schema["anyOf"]]
    if schema.get("type") == "array":
        result["items"] = _strict(schema.get("items"))
    if schema.get("type") == "object":
        if not schema.get("properties"):
            raise _Open
        properties = {name: _strict(part) for name, part in schema["properties"].items()}
        for name in properties.keys() - set(schema.get("required", ())):
            properties[name] = {"anyOf": [properties[name], {"type": "null"}]}
        result |= {"properties": properties, "required": list(properties), "additionalProperties": False}
    return result
