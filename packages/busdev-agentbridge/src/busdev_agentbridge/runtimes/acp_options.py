"""The settings that an Agent Client Protocol session offers, such as its model."""

from __future__ import annotations

from ..values import Json


def option_of(offer: Json, category: str) -> Json:
    """The first option of that category in a reply; empty if there is none."""
    return next((option for option in offer.get("configOptions") or () if option.get("category") == category), {})


def choices_of(option: Json) -> Json:
    """The name of each value that an option takes. They may come in groups."""
    listed = option.get("options") or ()
    choices = (choice for entry in listed for choice in entry.get("options", [entry]))
    return {choice.get("value"): choice.get("name") for choice in choices}
