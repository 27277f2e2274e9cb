"""The package's one error."""

import difflib
from collections.abc import Iterable


class FlowError(Exception):
    """A flow, or the values given for it, cannot be used."""

    usage = True

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.hint = hint


def nearest(word: str, known: Iterable[str]) -> str:
    """A suggestion to put after a complaint about `word`; empty if nothing is near."""
    names = {name.lower(): name for name in known}
    near = difflib.get_close_matches(word.lower(), names, n=1)
    return f' (did you mean "{names[near[0]]}"?)' if near else ""
