"""Tokens: the names that a user types, and the steps that they stand for."""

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
