"""Tokens: the names that a user types, and the steps that they stand for."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from busdev_tokens.builtin import BUILTIN_PIPELINES, OPERATIONS
    from busdev_tokens.catalog import Catalog
    from busdev_tokens.errors import TokenError
    from busdev_tokens.expansion import Expansion, Step
    from busdev_tokens.listing import Entry, Listing, ScriptEntry
    from busdev_tokens.names import validate_name, validate_token
    from busdev_tokens.scripts import SCRIPT_PLATFORMS, SCRIPT_SUFFIXES

__all__ = [
    "BUILTIN_PIPELINES",
    "OPERATIONS",
    "SCRIPT_PLATFORMS",
    "SCRIPT_SUFFIXES",
    "Catalog",
    "Entry",
    "Expansion",
    "Listing",
    "ScriptEntry",
    "Step",
    "TokenError",
    "validate_name",
    "validate_token",
]
# Each module is loaded when one of its names is first used, so that a quick command stays quick.
_HOMES = {
    "builtin": ("BUILTIN_PIPELINES", "OPERATIONS"),
    "catalog": ("Catalog",),
    "errors": ("TokenError",),
    "expansion": ("Expansion", "Step"),
    "listing": ("Entry", "Listing", "ScriptEntry"),
    "names": ("validate_name", "validate_token"),
    "scripts": ("SCRIPT_PLATFORMS", "SCRIPT_SUFFIXES"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                return globals().setdefault(name, getattr(import_module(f"{__name__}.{home}"), name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
