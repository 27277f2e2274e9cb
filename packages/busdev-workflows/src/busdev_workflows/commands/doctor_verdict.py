"""The last word of `doctor`: whether a `do` will work here."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal

from busdev_runner import listed

# `do` refuses to start without these, though other commands do not.
_REQUIRED = ("git", "module")
# A fault in one of these stops only what uses it.
_USED_AT_TIMES = ("definitions", "flows")
# With a warning on one of these, a `do` may fail, or be less safe or less checked.
_WANTED = ("login", "sandbox", "checks")


def verdict(found: Iterable[tuple[str, str]]) -> tuple[Literal["ok", "warning"], str, str, str | None]:
    """Takes the status and the subject of each finding, and gives the fields of one more."""
    faults: dict[str, None] = {}
    doubts: dict[str, None] = {}
    for status, subject in found:
        if status == "failed":
            (doubts if subject in _USED_AT_TIMES else faults)[subject] = None
        elif status == "warning" and subject in (*_REQUIRED, *_WANTED):
            (faults if subject in _REQUIRED else doubts)[subject] = None
    if faults:
        return "warning", "do", "not ready", f"first follow the remedy for {listed(list(faults))}"
    if doubts:
        return "warning", "do", "it can start, but may fall short", f"see the remedy for {listed(list(doubts))}"
    return "ok", "do", "ready, though the login was not tried and the checks were not run", None
