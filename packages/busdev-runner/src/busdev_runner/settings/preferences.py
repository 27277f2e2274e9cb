"""The user's preferences file, which other tools of the `bus` family share."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from busdev_runner.errors import UsageError
from busdev_runner.files import read_text, write_atomic

_VERSION = 1
PIPELINE = "bus-dev.pipeline."


def preferences_path(env: Mapping[str, str]) -> Path | None:
    """Where the preferences are; None for a user with no home."""
    if path := env.get("BUS_PREFERENCES_PATH"):
        return Path(path)
    if folder := env.get("BUS_CONFIG_DIR"):
        return Path(folder, "preferences.json")
    if not (config := env.get("XDG_CONFIG_HOME") or (env.get("HOME") and f"{env['HOME']}/.config")):
        return None
    usual, older = f"{config}/bus/preferences.json", f"{config}/busdk/preferences.json"
    return Path(older if os.access(older, os.F_OK) and not os.access(usual, os.F_OK) else usual)


def read_preferences(env: Mapping[str, str]) -> dict[str, object]:
    """Every stored key and value."""
    path = preferences_path(env)
    return dict(_read(path)["values"]) if path else {}


@contextmanager
def editing_preferences(env: Mapping[str, str]) -> Iterator[dict[str, object]]:
    """The values, to be changed in place; they are written back under a lock."""
    import json

    from busdev_lock import waiting_lock

    if (path := preferences_path(env)) is None:
        raise UsageError("there is no place for preferences: HOME is not set", "set HOME or BUS_PREFERENCES_PATH")
    path.parent.mkdir(parents=True, exist_ok=True)
    with waiting_lock(f"{path}.lock", keep=True):
        document = _read(path)
        before = dict(document["values"])
        yield document["values"]
        if document["values"] != before:
            write_atomic(path, json.dumps(document, indent=2, sort_keys=True) + "\n", 0o600)


def below(values: Mapping[str, object], prefix: str) -> dict[str, object]:
    """The values whose keys begin with `prefix`, by the rest of their key."""
    return {key.removeprefix(prefix): value for key, value in values.items() if key.startswith(prefix)}


def selector_segment(selector: str) -> str:
    """`@commit` as it is spelled in a key."""
    return f"builtin.{selector[1:]}" if selector.startswith("@") else selector


def model_segment(model: str) -> str:
    """A model's name as one segment of a key: other characters become `_` and their bytes in hex."""
    return re.sub(r"[^a-z0-9_-]", lambda found: "_" + found[0].encode(errors="replace").hex(), model.lower())


def _read(path: Path) -> dict[str, Any]:
    text = read_text(path)
    if not text or not text.strip():
        return {"version": _VERSION, "values": {}}
    import json

    hint = 'fix it or move it away; it should hold {"version": 1, "values": {...}}'
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid JSON: {error}", hint) from None
    if isinstance(document, dict) and document.keys() <= {"version", "values"} and document.get("values") is None:
        document["values"] = {}
    if not isinstance(document, dict) or not isinstance(document.get("values"), dict):
        raise UsageError(f'{path} has no "values" object', hint)
    if str(document.setdefault("version", _VERSION)) != str(_VERSION):
        raise UsageError(f"{path} has version {document['version']}, and this bus-dev reads 1", "upgrade bus-dev")
    return document
