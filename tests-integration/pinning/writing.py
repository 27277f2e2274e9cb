"""How the JSON files of a record are written."""

import json


def write_groups(path, groups):
    """JSON with one entry a line, so that a diff shows what changed."""
    parts = []
    for name, group in groups.items():
        if isinstance(group, dict):
            lines, brackets = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in group.items()], "{}"
        else:
            lines, brackets = map(json.dumps, group), "[]"
        parts.append(f"{json.dumps(name)}: {brackets[0]}\n  " + ",\n  ".join(lines) + f"\n{brackets[1]}")
    path.write_text("{\n" + ",\n".join(parts) + "\n}\n")
