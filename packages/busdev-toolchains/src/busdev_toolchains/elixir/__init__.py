"""Elixir. Each part is loaded when it is first used."""

RANK = 25
PROJECT_FILES = ("mix.exs",)
