"""What an agent is told of the things that a person has given with a request."""

from collections.abc import Sequence
from pathlib import Path

from .builtin import assembled, finished


def attached(files: Sequence[str | Path]) -> str:
    """Return the part of a prompt that names attached files."""
    return finished(assembled("parts/attached"), {"FILES": "\n".join(f"- {file}" for file in files)}, "attached")


def handed_over(commit: str) -> str:
    """Return the part of a prompt that tells of begun work, which `commit` holds."""
    return finished(assembled("parts/handed-over"), {"COMMIT": commit[:12]}, "handed-over")
