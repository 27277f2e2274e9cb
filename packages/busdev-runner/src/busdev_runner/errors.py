"""The errors that end a command, and their exit codes."""

from __future__ import annotations

from typing import NamedTuple

PAUSED = 3


class Cause(NamedTuple):
    """Something that a failed process lacked, and how to supply it."""

    text: str
    hint: str


class Failure(Exception):
    """Something went wrong in a valid command. The libraries' errors have the same `hint` and `usage`."""

    usage = False

    def __init__(self, message: str, hint: str | None = None, *, code: int | None = None) -> None:
        super().__init__(message)
        self.hint = hint
        self.code = code


class UsageError(Failure):
    """Bad input: exit 2."""

    usage = True


class Cancelled(Failure):
    """A signal asked us to stop."""

    def __init__(self, signal: int) -> None:
        super().__init__("interrupted", code=128 + signal)


class CommitRefused(Failure):
    """A Git hook refused a flow's commit."""


class Outage(Failure):
    """No work can be done for now, which is no fault of the work."""


class Paused(Failure):
    """A flow waits for someone."""

    def __init__(self, message: str = "", hint: str | None = None, *, code: int = PAUSED) -> None:
        super().__init__(message, hint, code=code)


class NeedsConsent(Paused):
    """A flow's commit would take the user's own edits, so the flow has to ask first."""


def exit_code(error: BaseException) -> int | None:
    """The exit code for an error that a user or an agent can cause; None for a bug of ours."""
    if isinstance(error, Failure) and error.code is not None:
        return error.code
    if isinstance(usage := getattr(error, "usage", None), bool):
        return 2 if usage else 1
    return 1 if isinstance(error, OSError) and not isinstance(error, BrokenPipeError) else None


def message_of(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        return (f"{error.filename}: " if error.filename else "") + error.strerror.lower()
    return str(error)


def did_you_mean(word: str, known: list[str], otherwise: str) -> str:
    """A hint that names the nearest known word, if one is near."""
    import difflib

    near = difflib.get_close_matches(word.lower(), known, n=1)
    return f'did you mean "{near[0]}"? {otherwise}' if near else otherwise
