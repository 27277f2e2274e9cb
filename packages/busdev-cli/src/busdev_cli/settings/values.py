"""What each run setting may be."""

from __future__ import annotations

from busdev_cli.errors import UsageError

CHOICES = {
    "model_reasoning_effort": ("minimal", "low", "medium", "high", "xhigh"),
    "model_verbosity": ("low", "medium", "high"),
    "output_format": ("text", "ndjson"),
}


def valid(name: str, value: object, source: str) -> str:
    """`value` in its usual spelling, if the setting `name` may have it."""
    text = str(value).strip() if isinstance(value, str | int) else ""
    if name in CHOICES:
        if text.lower() not in CHOICES[name]:
            what = name.replace("_", " ")
            raise UsageError(f'"{value}" ({source}) is no {what}', f"use one of {', '.join(CHOICES[name])}")
        return text.lower()
    if name == "timeout":
        seconds(text, source)
    elif not text or text.startswith("-") or not text.isprintable():
        raise UsageError(f'"{value}" ({source}) is no {name} name', "give a name on one line, with no leading dash")
    return text


def seconds(duration: str, source: str) -> float:
    """A duration such as `90s` or `1h30m`."""
    import durationpy

    try:
        result = float(durationpy.from_str(duration.lower()).total_seconds())
    except ValueError:
        result = -1
    if result < 0:
        raise UsageError(f'"{duration}" ({source}) is not a duration', "write it like 90s, 60m or 1h30m; 0 is none")
    return result
