"""The global flags."""

from __future__ import annotations

from typing import Any, NamedTuple


class Flags(NamedTuple):
    help: bool = False
    version: bool = False
    verbose: int = 0
    quiet: bool = False
    chdir: str | None = None
    output: str | None = None
    format: str = "text"
    color: str = "auto"
    check: bool = False
    agent: str | None = None
    model: str | None = None
    timeout: str | None = None
    wait: bool = False
    message: str | None = None
    sandbox: str | None = None


SWITCHES: dict[str, dict[str, Any]] = {
    "--help": {"help": True},
    "--version": {"version": True},
    "--quiet": {"quiet": True},
    "--check": {"check": True},
    "--wait": {"wait": True},
    "--json": {"format": "json"},
    "--no-color": {"color": "never"},
}
VALUED = ("--chdir", "--output", "--format", "--color", "--agent", "--model", "--timeout", "--message", "--sandbox")
SHORT = {
    "-h": "--help",
    "-V": "--version",
    "-v": "--verbose",
    "-q": "--quiet",
    "-C": "--chdir",
    "-o": "--output",
    "-f": "--format",
    "-m": "--message",
}
FLAG_VALUES = {
    "--format": ("text", "json", "markdown", "github", "mermaid"),
    "--color": ("auto", "always", "never"),
    "--sandbox": ("auto", "require", "off"),
}
LONG = (*SWITCHES, *VALUED, "--verbose")
