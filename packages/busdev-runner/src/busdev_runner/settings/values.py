"""What each run setting may be."""

from __future__ import annotations

import re
from contextlib import suppress

from busdev_runner.errors import UsageError

# durationpy skips what it does not understand, and would read `1h30` as an hour.
_DURATION = re.compile(r"0|(?:(?:\d+\.?\d*|\.\d+)(?:ns|us|ms|s|m|h|d|w))+")
# Values of `agent` that say how a flow chooses, not whom.
SELECTORS = ("inline", "auto")
CHOICES = {
    "model_reasoning_effort": ("minimal", "low", "medium", "high", "xhigh"),
    "model_verbosity": ("low", "medium", "high"),
    "output_format": ("text", "ndjson"),
    "sandbox": ("auto", "require", "off"),
}


def valid(name: str, value: object, source: str) -> str:
    """`value` in its usual spelling, if the setting `name` may have it."""
    text = str(value).strip() if type(value) in (str, int) else ""
    if name in CHOICES:
        if text.lower() not in CHOICES[name]:
            what = "mode of the sandbox" if name == "sandbox" else name.replace("_", " ")
            raise UsageError(f'"{value}" ({source}) is not a valid {what}', f"use one of {', '.join(CHOICES[name])}")
        return text.lower()
    if name == "timeout":
        seconds(text, source)
    elif not text or text.startswith("-") or not text.isprintable():
        raise UsageError(f'"{value}" ({source}) is not a valid {name}', "give a name on one line, with no leading dash")
    return text


def seconds(duration: str, source: str) -> float:
    """A duration such as `90s` or `1h30m`."""
    import durationpy

    if _DURATION.fullmatch(text := duration.strip().lower()):
        with suppress(ValueError, OverflowError):
            return float(durationpy.from_str(text).total_seconds())
    raise UsageError(f'"{duration}" ({source}) is not a duration', "write it like 90s, 60m or 1h30m; 0 is none")
