"""Bun. Each part is loaded when it is first used."""

RANK = 22
PROJECT_FILES = ("bun.lock", "bun.lockb")
