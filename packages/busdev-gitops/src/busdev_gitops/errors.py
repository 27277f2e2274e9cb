"""The errors that this package raises, and the wording that its messages share."""

from collections.abc import Sequence


class GitError(Exception):
    """Bad input (`usage` is true) or a failure, with a `hint` that says what to do."""

    def __init__(self, message: str, hint: str | None = None, *, usage: bool = False) -> None:
        super().__init__(message)
        self.hint = hint
        self.usage = usage


class BranchMovedError(GitError):
    """A branch has commits of its own, so it cannot be fast-forwarded."""


class ConflictError(GitError):
    """Commits do not apply. Nothing was changed."""

    def __init__(
        self, message: str, hint: str | None = None, *, usage: bool = False, paths: Sequence[str] = ()
    ) -> None:
        super().__init__(message, hint, usage=usage)
        self.paths = paths


class HookRefusedError(GitError):
    """A hook refused a commit. `commit_message` is set if the hook was one that reads the message."""

    def __init__(self, message: str, hint: str, *, output: str, commit_message: str | None) -> None:
        super().__init__(message, hint)
        self.output = output
        self.commit_message = commit_message


def name_some(paths: Sequence[str], limit: int = 10) -> str:
    """List the first few paths and count the rest."""
    rest = f" and {len(paths) - limit} more" if len(paths) > limit else ""
    return ", ".join(paths[:limit]) + rest
