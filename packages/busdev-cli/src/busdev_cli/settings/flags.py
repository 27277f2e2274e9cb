"""The global flags."""

from typing import Any

SWITCHES: dict[str, dict[str, Any]] = {
    "--help": {"help": True},
    "--version": {"version": True},
    "--quiet": {"quiet": True},
    "--check": {"check": True},
    "--wait": {"wait": True},
    "--json": {"format": "json"},
    "--no-color": {"color": "never"},
}
VALUED = ("--chdir", "--output", "--format", "--color", "--agent", "--model", "--timeout", "--message")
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
FLAG_VALUES = {"--format": ("text", "json", "mermaid"), "--color": ("auto", "always", "never")}
LONG = (*SWITCHES, *VALUED, "--verbose")
