"""Deno. Each part is loaded when it is first used."""

RANK = 21
PROJECT_FILES = ("deno.json", "deno.jsonc")
